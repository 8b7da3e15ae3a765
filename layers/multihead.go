package layers

import (
	"math"

	"github.com/origo/origo/engine"
)

// MultiHeadOptions adjust [MultiHeadAttention]. With the zero value, every step sees every other.
type MultiHeadOptions struct {
	// Memory [B,S,E], if set, gives the keys and values in place of x: cross-attention.
	Memory engine.Value
	// Causal lets a step see only itself and those before it.
	Causal bool
	// Mask [B or 1, T or 1, S], if set, is positive where a step may see another.
	Mask engine.Value
	// Rotary applies [Rotary] to the queries and keys.
	Rotary bool
	// Cache, if set, holds the keys and values of earlier steps. It needs Causal, and no Mask or Memory.
	Cache *Cache
}

// MultiHeadAttention is scaled dot-product attention over x [B,T,E], in heads of E/heads
// numbers. Its parameters are those of torch.nn.MultiheadAttention: name.in_proj_weight
// [3E,E], name.in_proj_bias, name.out_proj.weight [E,E] and name.out_proj.bias.
// Weights start by Glorot's uniform rule.
func MultiHeadAttention(x engine.Value, name string, heads int, opts MultiHeadOptions, options ...Option) engine.Value {
	in := projection{params: paramsOf(name+".in_proj_", nil, options)}
	out := projection{params: paramsOf(name+".out_proj.", nil, options)}
	return multiHead(x, heads, opts, in, out).Named(name)
}

func multiHead(x engine.Value, heads int, opts MultiHeadOptions, in, out projection) engine.Value {
	g := x.Graph()
	isCross := isSet(opts.Memory)
	switch {
	case len(x.Shape()) != 3 || heads < 1 || x.Dim(2)%heads != 0:
		return g.Errorf("multi-head attention: the input is %v, and must be [B,T,E] with E a multiple of the %d heads", x, heads)
	case isCross && (len(opts.Memory.Shape()) != 3 || opts.Memory.Dim(0) != x.Dim(0) || opts.Memory.Dim(2) != x.Dim(2)):
		return g.Errorf("multi-head attention: the memory is %v, and must be [%d,S,%d]", opts.Memory, x.Dim(0), x.Dim(2))
	case opts.Cache != nil && (!opts.Causal || isCross || isSet(opts.Mask)):
		return g.Errorf("multi-head attention: a cache is for causal self-attention with no mask")
	}
	width := x.Dim(2)
	sources := [3]engine.Value{x, x, x}
	if isCross {
		sources = [3]engine.Value{x, opts.Memory, opts.Memory}
	}
	var parts [3]engine.Value
	if opts.Cache != nil {
		// A step of sampling has few rows, so its result is cheaper to slice than the weight.
		all := in.apply(x, 3*width)
		for i := range parts {
			parts[i] = all.Slice(2, i*width, (i+1)*width)
		}
	} else {
		for i := range parts {
			parts[i] = in.applyPart(sources[i], 3*width, i*width, (i+1)*width)
		}
	}
	split := func(v engine.Value) engine.Value { return v.Reshape(v.Dim(0), v.Dim(1), heads, width/heads) }
	q := split(parts[0])
	k := split(parts[1])
	v := split(parts[2])
	if opts.Rotary {
		q = Rotary(q, Positions(q, opts.Cache))
		k = Rotary(k, Positions(k, opts.Cache))
	}
	mask := opts.Mask
	if opts.Cache != nil {
		k, v, mask = opts.Cache.extend(k, v)
	}
	y := engine.Attention(q, k, v, engine.AttentionOptions{Causal: opts.Causal, Mask: mask})
	return out.apply(y.Reshape(x.Shape()...), width)
}

func isSet(v engine.Value) bool { return v != engine.Value{} }

// A projection is a dense layer of a transformer. Its name is a prefix, with the separator.
type projection struct {
	params
	// inputsFirst stores the weight as [inputs, outputs], as GPT-2 does.
	inputsFirst bool
}

func (p projection) apply(x engine.Value, outputs int) engine.Value {
	return p.applyPart(x, outputs, 0, outputs)
}

// applyPart computes only the outputs [from, to).
func (p projection) applyPart(x engine.Value, outputs, from, to int) engine.Value {
	g := x.Graph()
	inputs := x.Dim(-1)
	part := func(v engine.Value, axis int) engine.Value {
		if to-from == outputs {
			return v
		}
		return v.Slice(axis, from, to)
	}
	init := p.weightInit
	if !p.hasWeightInit {
		bound := math.Sqrt(6 / float64(inputs+outputs))
		init = engine.Uniform(-bound, bound)
	}
	var weight engine.Value
	if p.inputsFirst {
		weight = part(g.Param(p.name+"weight", init, inputs, outputs), 1)
	} else {
		weight = part(g.Param(p.name+"weight", init, outputs, inputs), 0).T()
	}
	rows := x.Reshape(-1, inputs).MatMul(weight)
	if !p.noBias {
		rows = rows.Add(part(g.Param(p.name+"bias", p.biasInit, outputs), 0))
	}
	return rows.Reshape(withLast(x, to-from)...)
}
