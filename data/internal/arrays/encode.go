package arrays

import (
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/npy"
	"github.com/origo/origo/internal/fault"
)

func read(p npy.Pair) (npy.Array, error) {
	areImages, err := p.HoldsImages()
	if err != nil {
		return npy.Array{}, err
	}
	if areImages {
		return npy.Array{}, fault.Inputf("%s: holds images, but the model takes arrays; %s", p.Inputs.Name, npy.ImageRule)
	}
	a, err := p.ReadInputs()
	if err != nil {
		return a, err
	}
	need := 4 * int64(a.Len())
	if need > codec.MaxSetBytes {
		return a, fault.Inputf("%s: shape %v takes %.1f GiB as float32, over the limit of %d GiB",
			a.Name, a.Shape, float64(need)/(1<<30), codec.MaxSetBytes>>30)
	}
	return a, nil
}

// markHeld marks the items that the options hold out, as a split under the schema does.
func markHeld(p npy.Pair, inputs npy.Array, schema codec.Schema, opts codec.Options) ([]bool, error) {
	if !opts.Holdout.On {
		return make([]bool, inputs.Shape[0]), nil
	}
	keys, err := p.Keys(inputs)
	if err != nil {
		return nil, err
	}
	return opts.Holdout.Mark(inputs.Name, schema.SplitKeys(keys))
}

// fit encodes all items, by a schema of those that it does not mark as held out.
func fit(p npy.Pair, opts codec.Options) (set *codec.Set, held []bool, err error) {
	inputs, err := read(p)
	if err != nil {
		return nil, nil, err
	}
	schema := codec.Schema{Kind: codec.Arrays, Shape: inputs.Shape[1:]}
	held, err = markHeld(p, inputs, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	schema.Scales = fitScales(inputs, held, opts)
	set, err = encode(inputs, schema)
	if err != nil {
		return nil, nil, err
	}
	return set, held, p.FitTargets(set, held, opts)
}

func apply(p npy.Pair, schema codec.Schema) (*codec.Set, error) {
	inputs, err := read(p)
	if err != nil {
		return nil, err
	}
	return encodePair(p, inputs, schema)
}

func encodePair(p npy.Pair, inputs npy.Array, schema codec.Schema) (*codec.Set, error) {
	set, err := encode(inputs, schema)
	if err != nil {
		return nil, err
	}
	return set, p.ApplyTargets(set)
}

func encode(a npy.Array, schema codec.Schema) (*codec.Set, error) {
	if !slices.Equal(a.Shape[1:], schema.Shape) {
		return nil, fault.Inputf("%s: holds %d items of shape %v, but the model takes %v; the first axis counts the items",
			a.Name, a.Shape[0], a.Shape[1:], schema.Shape)
	}
	values, err := a.Scaled(schema.Scales)
	if err != nil {
		return nil, err
	}
	return &codec.Set{Schema: schema.Clone(), Inputs: codec.Dense(values, a.Shape[0], schema.Shape)}, nil
}

// fitScales passes over what is not finite, which encode then reports.
func fitScales(a npy.Array, held []bool, opts codec.Options) []codec.Scale {
	sums := make([]cells.Moments, a.Shape[len(a.Shape)-1])
	itemSize := a.Len() / a.Shape[0]
	isUnit := true
	for i := range a.Len() {
		x := a.Number(i)
		if !held[i/itemSize] && cells.FitsFloat32(x) {
			sums[i%len(sums)].Add(x)
			isUnit = isUnit && 0 <= x && x <= 1
		}
	}
	switch {
	case isUnit:
		opts.Logf("%s: items of shape %v, in [0, 1] and kept as they are", a.Name, a.Shape[1:])
		return nil
	case a.IsUint8():
		opts.Logf("%s: items of shape %v, divided by 255", a.Name, a.Shape[1:])
		return []codec.Scale{{Deviation: 255}}
	}
	opts.Logf("%s: items of shape %v, standardised for each index along the last axis", a.Name, a.Shape[1:])
	scales := make([]codec.Scale, len(sums))
	for i := range sums {
		scales[i] = codec.Standard(sums[i])
	}
	return scales
}
