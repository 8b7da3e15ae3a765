package layers

import "github.com/origo/origo/engine"

// Conv convolves images [N,H,W,C] with square filters, with the parameters
// name.weight [outputs, C/groups, size, size] and name.bias.
func Conv(x engine.Value, name string, outputs, size int, opts engine.ConvOptions, options ...Option) engine.Value {
	inputs := perGroup(x.Dim(-1), opts)
	p := paramsOf(name, scaled(inputs*size*size), options)
	return p.addBias(x.Conv(p.weight(x.Graph(), outputs, inputs, size, size), opts))
}

// ConvWithoutBias is [Conv] with the parameter name.weight alone, for use ahead
// of [BatchNorm], which would cancel a bias.
func ConvWithoutBias(x engine.Value, name string, outputs, size int, opts engine.ConvOptions) engine.Value {
	return Conv(x, name, outputs, size, opts, NoBias())
}

// Conv1D convolves sequences [N,T,C], with the parameters name.weight
// [outputs, C/groups, size] and name.bias.
func Conv1D(x engine.Value, name string, outputs, size int, opts engine.ConvOptions, options ...Option) engine.Value {
	inputs := perGroup(x.Dim(-1), opts)
	p := paramsOf(name, scaled(inputs*size), options)
	return p.addBias(x.Conv1D(p.weight(x.Graph(), outputs, inputs, size), opts))
}

// ConvTranspose is the transposed convolution of images [N,H,W,C], with the parameters
// name.weight [C, outputs/groups, size, size] and name.bias. A size of 4 with a stride
// of 2 and a padding of 1 doubles the height and the width.
func ConvTranspose(x engine.Value, name string, outputs, size int, opts engine.ConvOptions, options ...Option) engine.Value {
	p, weight := transposedParams(x, name, outputs, []int{size, size}, opts, options)
	return p.addBias(x.ConvTranspose(weight, opts))
}

// ConvTranspose1D is the transposed convolution of sequences [N,T,C], with the parameters
// name.weight [C, outputs/groups, size] and name.bias.
func ConvTranspose1D(x engine.Value, name string, outputs, size int, opts engine.ConvOptions, options ...Option) engine.Value {
	p, weight := transposedParams(x, name, outputs, []int{size}, opts, options)
	return p.addBias(x.ConvTranspose1D(weight, opts))
}

func transposedParams(x engine.Value, name string, outputs int, sizes []int, opts engine.ConvOptions, options []Option) (params, engine.Value) {
	g := x.Graph()
	if opts.Groups > 1 && outputs%opts.Groups != 0 {
		g.Errorf("%s: %d outputs do not divide into %d groups", name, outputs, opts.Groups)
	}
	// Along an axis of stride s, only one tap in s reaches each output.
	fanIn := perGroup(x.Dim(-1), opts)
	strides := 1
	for axis, size := range sizes {
		stride := opts.Stride
		if axis < len(opts.Strides) {
			stride = opts.Strides[axis]
		}
		fanIn *= size
		strides *= max(1, min(stride, size))
	}
	p := paramsOf(name, scaled(fanIn/strides), options)
	return p, p.weight(g, append([]int{x.Dim(-1), perGroup(outputs, opts)}, sizes...)...)
}

func perGroup(channels int, opts engine.ConvOptions) int { return channels / max(1, opts.Groups) }
