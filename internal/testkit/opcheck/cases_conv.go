package opcheck

import (
	"fmt"

	"github.com/origo/origo/engine"
)

func init() { families = append(families, convCases) }

// convCase is a convolution of sequences or of images, as the shape of x says.
func convCase(x []int, outputs int, taps []int, o engine.ConvOptions) Case {
	op := value.Conv
	if len(taps) == 1 {
		op = value.Conv1D
	}
	filter := append([]int{outputs, x[len(x)-1] / max(1, o.Groups)}, taps...)
	return single(fmt.Sprintf("conv %v to %d by %v %+v", x, outputs, taps, o),
		func(in values) value { return op(in[0], in[1], o) }, normal(x...), normal(filter...))
}

func transposedCase(x []int, outputs int, taps []int, o engine.ConvOptions) Case {
	op := value.ConvTranspose
	if len(taps) == 1 {
		op = value.ConvTranspose1D
	}
	filter := append([]int{x[len(x)-1], outputs / max(1, o.Groups)}, taps...)
	return single(fmt.Sprintf("transposed conv %v to %d by %v %+v", x, outputs, taps, o),
		func(in values) value { return op(in[0], in[1], o) }, normal(x...), normal(filter...))
}

func convCases() []Case {
	type options = engine.ConvOptions
	return []Case{
		convCase([]int{2, 9, 11, 6}, 10, []int{3, 2}, options{
			Strides: []int{2, 3}, Dilations: []int{3, 2}, PadBefore: []int{0, 3}, PadAfter: []int{2, 1}, Groups: 2,
		}),
		// The stride and the dilation have a common factor, so some pixels meet no tap.
		convCase([]int{1, 12, 9, 3}, 5, []int{3, 3}, options{Strides: []int{4, 2}, Dilation: 2, Pad: 1}),
		// The CPU takes these by Winograd's method, by adjacent pixels, and by scattering.
		convCase([]int{8, 7, 6, 9}, 11, []int{3, 3}, options{PadBefore: []int{2, 0}, PadAfter: []int{0, 4}}),
		convCase([]int{2, 7, 12, 2}, 2, []int{2, 5}, options{Dilations: []int{2, 1}, PadBefore: []int{1, 4}}),
		convCase([]int{2, 6, 7, 1}, 9, []int{2, 5}, options{PadBefore: []int{1, 3}, PadAfter: []int{0, 1}}),
		convCase([]int{3, 17, 5}, 7, []int{3}, options{Dilation: 4, PadBefore: []int{8}}),
		// These are depthwise, the last with two filters for each channel.
		convCase([]int{2, 7, 9, 20}, 20, []int{3, 3}, options{Pad: 1, Groups: 20}),
		convCase([]int{3, 8, 11, 7}, 7, []int{3, 5}, options{Strides: []int{3, 2}, Dilations: []int{2, 1}, PadBefore: []int{1, 3}, Groups: 7}),
		convCase([]int{2, 5, 4, 3}, 6, []int{3, 3}, options{Pad: 1, Groups: 3}),
		transposedCase([]int{2, 4, 5, 9}, 5, []int{4, 4}, options{Stride: 2, Pad: 1}),
		transposedCase([]int{2, 3, 4, 6}, 4, []int{2, 3}, options{
			Strides: []int{3, 1}, Dilations: []int{1, 3}, PadAfter: []int{1, 2}, OutputPads: []int{2, 2}, Groups: 2,
		}),
		transposedCase([]int{2, 7, 5}, 3, []int{3}, options{Stride: 2, Pad: 1, OutputPad: 1}),
		single("transposed convs with epilogues", func(in values) value {
			y := in[0].Tanh().ConvTranspose(in[1], options{Stride: 2, Pad: 1}).Add(in[2]).Tanh()
			return y.ConvTranspose(in[3], options{Stride: 2, Groups: 8}).Add(in[2]).Tanh().Conv(in[3], options{Groups: 8}).Mul(in[2])
		}, normal(2, 3, 2, 5), scaled(0.2, 5, 8, 4, 4), normal(8), scaled(0.5, 8, 1, 3, 2)),
		single("max pool by an oblong", func(in values) value {
			return in[0].MaxPool(2, engine.PoolOptions{Width: 5, Strides: []int{1, 3}, Pads: []int{0, 2}})
		}, normal(2, 5, 11, 7)),
		single("max pool over time", func(in values) value { return in[0].MaxPool(1, engine.PoolOptions{Width: 3}) }, normal(3, 1, 14, 8)),
	}
}
