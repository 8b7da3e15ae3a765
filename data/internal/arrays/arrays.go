// Package arrays reads numbers of any shape from NumPy's files.
package arrays

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/npy"
	"github.com/origo/origo/internal/fault"
)

// Codec is the [codec.Codec] of arrays.
type Codec struct{}

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Arrays, HasSignature: true}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	parts, err := npy.Parts(probe.Source, probe.Options)
	if err != nil || len(parts) == 0 {
		return codec.NoMatch, err
	}
	areImages, err := parts[0].HoldsImages()
	return codec.Certain.If(!areImages), err
}

// Fit implements [codec.Codec].
func (Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	parts, err := npy.LabelledParts(src, opts)
	if err != nil {
		return nil, nil, err
	}
	opts.Holdout.On = opts.Holdout.On && len(parts) == 1
	train, held, err := fit(parts[0], opts)
	switch {
	case err != nil:
		return nil, nil, err
	case len(parts) == 1:
		return train.Divide(held)
	}
	test, err = apply(parts[1], train.Schema)
	return train, test, err
}

// Apply implements [codec.Codec].
func (Codec) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	parts, err := npy.LabelledParts(src, opts)
	if err != nil {
		return nil, nil, err
	}
	inputs, err := read(parts[0])
	if err != nil {
		return nil, nil, err
	}
	train, err = encodePair(parts[0], inputs, schema)
	if err != nil {
		return nil, nil, err
	}
	if len(parts) > 1 {
		test, err = apply(parts[1], schema)
		return train, test, err
	}
	held, err := markHeld(parts[0], inputs, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	return train.Divide(held)
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		parts, err := npy.Parts(src, codec.Options{})
		if err != nil {
			return nil, nil, err
		}
		set, err := apply(npy.Pair{Inputs: parts[len(parts)-1].Inputs}, schema)
		return set, codec.ItemNames(src.Name, set.Len()), err
	})
}

// Numbers implements [codec.Codec].
func (Codec) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	return codec.ScaledNumbers(values, count, schema.Shape, schema.Scales)
}

// Split implements [codec.Codec].
func (Codec) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	return codec.SplitAtRandom(set, n, seed)
}

// Check implements [codec.Codec].
func (Codec) Check(s codec.Schema) error {
	fits := len(s.Scales) <= 1 || len(s.Shape) > 0 && len(s.Scales) == s.Shape[len(s.Shape)-1]
	if !fits || slices.ContainsFunc(s.Scales, codec.Scale.IsDamaged) {
		return fault.Inputf("the model's record of how arrays are scaled is damaged")
	}
	return nil
}
