package bench

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/gpt"
)

// scripted is a plan that claims so many milliseconds, by launch and step.
type scripted struct {
	backend.Executable
	launches [][]time.Duration
}

func (s *scripted) LaunchTimed(times []time.Duration) error {
	for step, ms := range s.launches[0] {
		times[step] += ms * time.Millisecond
	}
	s.launches = s.launches[1:]
	return nil
}

func TestAProfileMergesEqualOpsAndTakesMedians(t *testing.T) {
	square := backend.Buffer{Type: ir.Type{Shape: ir.Shape{100, 100}}}
	matmul := backend.Step{Op: ir.Op{Kind: ir.MatMul, Shape: square.Shape}, In: []backend.Buffer{square, square}}
	move := backend.Step{Op: ir.Op{Kind: ir.Copy, Shape: ir.Shape{3}}, In: []backend.Buffer{square}}
	usual := &backend.Plan{
		Steps:      []backend.Step{move, matmul, matmul},
		Executable: &scripted{launches: [][]time.Duration{{4, 1, 2}, {4, 900, 2}, {4, 2, 1}}},
	}
	rare := &backend.Plan{Steps: []backend.Step{matmul}, Executable: &scripted{launches: [][]time.Duration{{39}}}}
	var p profile
	for _, plan := range []*backend.Plan{usual, usual, rare, usual} {
		if err := p.launch(plan); err != nil {
			t.Fatal(err)
		}
	}
	// Over four steps, the matmuls take 3*3 + 39 ms, and the copy 3*4.
	want := []Op{
		{Kind: "MatMul", Shapes: "100x100 100x100 -> 100x100", Count: 1.75, MsPerStep: 12, Share: 0.8, FLOPs: 3.5e6, GFLOPS: gflops(1.75e6, 12)},
		{Kind: "Copy", Shapes: "3", Count: 0.75, MsPerStep: 3, Share: 0.2},
	}
	if got := p.ops(4); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// The workloads' own counts come from the sizes of their layers, and not from a plan.
func TestAProfileCountsTheWorkOfEachKindOfOp(t *testing.T) {
	for _, w := range []workload{lenet(31, 11), resnet20(9, 3, 11), lstm(7, 5, 6, 4), transformerOf(gpt.Config{Context: 5, Width: 6, Heads: 2, Layers: 2}, 7)} {
		const batch = 3
		r, err := w.run(t.Context(), testdevice.CPU(t, 1), Options{Batch: batch, Profile: true})
		flops := 0.0
		for _, op := range r.Profile {
			flops += op.FLOPs
		}
		if w.name == "lstm" {
			// The two layers' first states need no gradient, which the workload's count ignores.
			w.multiplyAdds -= 2 * 6 * 4 * 6
		}
		if want := 2 * batch * w.multiplyAdds; err != nil || flops != float64(want) {
			t.Errorf("%s: %.0f FLOPs and error %v, want %d", w.name, flops, err, want)
		}
	}
}

func TestAProfileNamesTheLayerOfEachMatMul(t *testing.T) {
	model, set := twoLayers(40, engine.Phase{Batch: 4, Optimizer: sgd})
	results, err := Train(t.Context(), testdevice.Open(t), model, set, engine.Options{}, Options{Profile: true})
	if err != nil {
		t.Fatal(err)
	}
	profile := results[0].Profile
	for shapes, want := range map[string][]string{
		"4x5 7x5' -> 4x7": {"fc1.weight", "fc1.bias"},
		"4x7 3x7' -> 4x3": {"fc2.weight", "fc2.bias"},
		"4x3 3x7 -> 4x7":  {"fc2.weight"},
		"4x3' 4x7 -> 3x7": {"fc2.weight"},
		"4x7' 4x5 -> 7x5": {"fc1.weight"},
	} {
		i := slices.IndexFunc(profile, func(op Op) bool { return op.Shapes == shapes })
		if i < 0 || !slices.Equal(profile[i].Variables, want) || profile[i].Count != 1 {
			t.Errorf("want %s once, with %v, in %+v", shapes, want, profile)
		}
	}
}
