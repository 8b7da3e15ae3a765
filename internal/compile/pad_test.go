package compile_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
	"github.com/origo/origo/layers"
)

// channelsOf lists the channels of the image that each convolution or filter gradient reads.
func channelsOf(plan []backend.Step) (channels []int) {
	for _, s := range plan {
		if s.Kind == ir.Conv || s.Kind == ir.ConvFilterGrad {
			channels = append(channels, s.In[0].Shape[3])
		}
	}
	return channels
}

func descend(g *engine.Graph, y engine.Value) {
	for _, u := range engine.Descend(y.Square().Sum()) {
		g.Assign(u.Param, u.Param.Add(u.Direction))
	}
}

func TestHowFarChannelsArePadded(t *testing.T) {
	for name, c := range map[string]struct {
		side, channels, filters, size, stride, groups int
		tf32, bf16                                    int
	}{
		"alexnet":         {67, 3, 48, 11, 4, 1, 4, 4},
		"cifar":           {32, 3, 32, 5, 1, 1, 4, 8},
		"lenet's first":   {28, 1, 6, 5, 1, 1, 1, 2},
		"lenet's second":  {14, 6, 16, 5, 1, 1, 6, 6},
		"odd and grouped": {16, 34, 34, 3, 1, 2, 40, 48},
		"depthwise":       {16, 32, 32, 3, 1, 32, 32, 32},
		"aligned":         {16, 24, 8, 3, 1, 1, 24, 24},
	} {
		for precision, want := range map[backend.Precision]int{backend.FP32: c.channels, backend.TF32: c.tf32, backend.BF16: c.bf16} {
			plan := planOf(t, backend.Info{Precision: precision, FewLaunches: true}, func(g *engine.Graph) {
				x := g.Input("x", engine.Float32, 128, c.side, c.side, c.channels)
				descend(g, layers.Conv(x, "conv", c.filters, c.size, engine.ConvOptions{Stride: c.stride, Groups: c.groups}))
			})
			if got := channelsOf(plan); !slices.Equal(got, []int{want, want}) {
				t.Errorf("%s in %s reads %v channels, want %d", name, precision, got, want)
			}
		}
	}
}

func TestTowersShareAnImageThatOnePassCropsPadsAndCasts(t *testing.T) {
	plan := planOf(t, likeAGPU, func(g *engine.Graph) {
		x := layers.Crop(g.Input("x", engine.Float32, 2, 12, 12, 3), 1, 2, 9, 9, true)
		var towers [2]engine.Value
		for lane := range towers {
			g.OnLane(lane, func() { towers[lane] = layers.Conv(x, fmt.Sprint("conv", lane), 8, 3, engine.ConvOptions{}) })
		}
		descend(g, towers[0].Add(towers[1]))
	})
	crops := slices.DeleteFunc(slices.Clone(plan), func(s backend.Step) bool { return s.Kind != ir.Crop })
	if len(crops) != 1 || crops[0].Out[0].DType != ir.BFloat16 || !slices.Equal(channelsOf(plan), []int{8, 8, 8, 8}) {
		t.Fatalf("%d crops, and convolutions of %v channels", len(crops), channelsOf(plan))
	}
	for _, s := range plan {
		if (s.Kind == ir.Conv || s.Kind == ir.ConvFilterGrad) && !s.In[0].Overlaps(crops[0].Out[0]) {
			t.Errorf("a %v reads another image than the crop's", s.Kind)
		}
	}
}

// padding is a CPU that is planned for as tensor cores are, and keeps its plans.
type padding struct {
	backend.Backend
	steps []backend.Step
}

func (b *padding) Info() backend.Info {
	info := b.Backend.Info()
	info.Precision = backend.TF32
	return info
}

func (b *padding) Compile(steps []backend.Step) (backend.Executable, error) {
	b.steps = append(b.steps, steps...)
	return b.Backend.Compile(steps)
}

func TestPaddingKeepsTheMeaningOfAStep(t *testing.T) {
	rule := func(s *engine.Step) []engine.Update {
		x := layers.Crop(s.Share(s.State("x", engine.Normal(1), 16, 48, 48, 3)), -1, 2, 47, 47, true)
		var towers [2]engine.Value
		for lane := range towers {
			s.OnLane(lane, func() {
				y := layers.Conv(x, fmt.Sprint("first", lane), 10, 9, engine.ConvOptions{Pad: 4}).Tanh()
				towers[lane] = layers.Conv(y, fmt.Sprint("grouped", lane), 4, 5, engine.ConvOptions{Pad: 2, Groups: 2})
			})
		}
		return engine.Descend(towers[0].Mul(towers[1]).Mean())
	}
	want := stepOnce(t, testdevice.CPU(t, 0), rule)
	for _, ranks := range []int{1, 2} {
		testteam.Run(t, ranks, func(d *device.Device, rank int) bool {
			b := &padding{Backend: (*backend.Handle)(d).Backend()}
			got := stepOnce(t, (*device.Device)(backend.NewHandle(b, backend.Settings{})), rule)
			if err := opcheck.Compare(got, want, 1e-5); err != nil {
				t.Errorf("rank %d of %d: %v", rank, ranks, err)
			}
			channels := channelsOf(b.steps)
			slices.Sort(channels)
			if !slices.Equal(channels, []int{4, 4, 4, 4, 16, 16, 16, 16}) {
				t.Errorf("rank %d of %d convolves %v channels", rank, ranks, channels)
			}
			return true
		})
	}
}
