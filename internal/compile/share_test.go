package compile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

// stepOnce runs a rule that needs no data, and gives the variables that it leaves.
func stepOnce(t *testing.T, d *device.Device, rule func(*engine.Step) []engine.Update) map[string][]float32 {
	model := engine.Model{Predict: engine.Value.Detach, Phases: []engine.Phase{{Steps: 1, Rule: rule, Optimizer: engine.Optimizer{Rate: 1}}}}
	net, err := engine.Train(t.Context(), d, model, &data.Set{Inputs: tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 2))}, engine.Options{})
	if err != nil {
		t.Error(err)
		return nil
	}
	defer net.Close()
	variables := map[string][]float32{}
	for _, name := range net.Store().Names() {
		variables[name], _ = net.Store().Get(name)
	}
	return variables
}

// tangle mixes cubes along every axis, so that the items end up wherever they can.
func tangle(seed uint64) func(*engine.Step) []engine.Update {
	return func(s *engine.Step) []engine.Update {
		const n = 5
		random := rand.New(rand.NewPCG(seed, 0))
		param := func(name string, shape ...int) engine.Value { return s.Param(name, engine.Normal(1), shape...) }
		values := []engine.Value{s.Share(param("a", n, n, n)), s.Share(param("b", n*n, n)).Reshape(n, n, n), param("c", n, n, n)}
		pick := func() engine.Value { return values[max(random.IntN(len(values)), random.IntN(len(values)))] }
		ops := []func(x engine.Value, axis int) engine.Value{
			func(x engine.Value, _ int) engine.Value { return x.Tanh().Mul(pick()) },
			func(x engine.Value, _ int) engine.Value { return x.Transpose(random.Perm(3)...) },
			func(x engine.Value, _ int) engine.Value { return x.LogSoftmax().Scale(0.5) },
			func(x engine.Value, _ int) engine.Value {
				return x.Add(s.Uniform("noise", n, n, n)).Sub(s.Iota(n).Scale(0.2))
			},
			func(x engine.Value, _ int) engine.Value { return x.Gather(s.Uniform("rows", n, 3).ArgMax()) },
			func(x engine.Value, axis int) engine.Value {
				return x.Add(pick().Mean(axis).Sub(pick().Mean(axis).Scale(2)))
			},
			func(x engine.Value, axis int) engine.Value { return x.Add(pick().Slice(axis, 3, 4)) },
			func(x engine.Value, axis int) engine.Value {
				return engine.Concat(axis, x.Slice(axis, 2, n), pick().Slice(axis, 1, 3))
			},
			func(x engine.Value, axis int) engine.Value {
				return x.Reshape(n*n, n).MatMul(pick().Mean(axis).T()).Reshape(n, n, n).Tanh()
			},
			func(x engine.Value, _ int) engine.Value {
				return x.Reshape(n, n*n).MatMul(pick().Reshape(n, n*n).T()).Scale(0.1).Tanh().Mul(pick())
			},
		}
		for range 3 + random.IntN(12) {
			s.OnLane(random.IntN(2), func() { values = append(values, ops[random.IntN(len(ops))](pick(), random.IntN(3))) })
		}
		s.Assign(s.State("kept", nil, n, n, n), pick())
		return engine.Descend(values[len(values)-1].Mul(pick()).Sum())
	}
}

func TestRanksKeepTheMeaningOfRandomGraphs(t *testing.T) {
	for seed := range uint64(300) {
		want := stepOnce(t, opcheck.Reference(), tangle(seed))
		ranks := testteam.Run(t, 2+int(seed%3), func(d *device.Device, _ int) map[string][]float32 { return stepOnce(t, d, tangle(seed)) })
		for rank, got := range ranks {
			if err := opcheck.Compare(got, want, 1e-4); err != nil || opcheck.Compare(got, ranks[0], 0) != nil {
				t.Fatalf("seed %d: rank %d of %d differs from one process, or from rank 0: %v", seed, rank, len(ranks), err)
			}
		}
	}
}

func TestBatchNormUsesEachRanksOwnItems(t *testing.T) {
	// The pieces are those of two ranks, or all the items.
	rule := func(pieces ...[2]int) func(*engine.Step) []engine.Update {
		return func(s *engine.Step) []engine.Update {
			x := s.Share(s.Param("x", engine.Normal(1), 7, 3, 4))
			gain := s.Param("gain", engine.Normal(1), 4)
			bias := s.Param("bias", nil, 4)
			var parts []engine.Value
			for _, p := range pieces {
				y, _, _ := x.Slice(0, p[0], p[1]).BatchNorm(gain, bias, 1e-5)
				parts = append(parts, y)
			}
			_, _, variance := x.BatchNorm(gain, bias, 1e-5)
			s.Assign(s.State("variance", nil, 4), variance)
			// This gradient does not depend on the items, and must be shared all the same.
			return engine.Descend(engine.Concat(0, parts...).Mul(s.State("weights", engine.Normal(1), 7, 3, 4)).Sum())
		}
	}
	ranks := testteam.Run(t, 2, func(d *device.Device, _ int) map[string][]float32 { return stepOnce(t, d, rule([2]int{0, 7})) })
	if err := opcheck.Compare(ranks[1], stepOnce(t, opcheck.Reference(), rule([2]int{0, 3}, [2]int{3, 7})), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestASumCanBeAssignedTwice(t *testing.T) {
	rule := func(s *engine.Step) []engine.Update {
		sum := s.Share(s.State("x", engine.Normal(1), 6, 3)).Sum(0)
		s.Assign(s.State("a", nil, 3), sum)
		s.Assign(s.State("b", nil, 3), sum)
		return nil
	}
	ranks := testteam.Run(t, 2, func(d *device.Device, _ int) map[string][]float32 { return stepOnce(t, d, rule) })
	if err := opcheck.Compare(ranks[0], stepOnce(t, opcheck.Reference(), rule), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestBucketsOverlapTheBackwardPass(t *testing.T) {
	plans := testteam.Run(t, 2, func(d *device.Device, _ int) (plan []backend.Step) {
		watched := rewriting{(*backend.Handle)(d).Backend(), func(steps []backend.Step) []backend.Step {
			plan = steps
			return steps
		}}
		stepOnce(t, (*device.Device)(backend.NewHandle(watched, backend.Settings{})), func(s *engine.Step) []engine.Update {
			x := s.Share(s.State("x", engine.Normal(1), 6, 600))
			for i := range 6 {
				x = layers.Dense(x, fmt.Sprint("fc", i), 600).Tanh()
			}
			return engine.Descend(x.Sum())
		})
		return plan
	})
	var sums, matmuls []int
	for i, s := range plans[0] {
		switch s.Kind {
		case ir.AllReduce:
			sums = append(sums, i)
		case ir.MatMul:
			matmuls = append(matmuls, i)
			if s.In[0].Shape[0] != 3 {
				t.Errorf("a rank multiplies %v, and has 3 of the items", s.In[0].Shape)
			}
		}
	}
	// A layer's weights and a bias fill a bucket.
	if len(sums) != 6 || sums[4] > matmuls[len(matmuls)-1] {
		t.Fatalf("the sums are steps %v, and the matmuls %v", sums, matmuls)
	}
	for i, s := range plans[0][:matmuls[len(matmuls)-1]] {
		if slices.ContainsFunc(s.After, func(j int) bool { return plans[0][j].Kind == ir.AllReduce }) {
			t.Errorf("step %d, a %v, waits for a sum before the backward pass has ended", i, s.Kind)
		}
	}
}
