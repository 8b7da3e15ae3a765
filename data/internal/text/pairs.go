package text

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Pairs is the [codec.Codec] of pairs.
type Pairs struct{}

// Describe implements [codec.Codec].
func (Pairs) Describe() codec.Description {
	return codec.Description{Kind: codec.Pairs, Takes: []string{"Target", "Input", "InputAs", "Vocabulary"}}
}

// Recognise implements [codec.Codec].
func (Pairs) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	switch {
	case !holdsPairs(probe.Profile()):
		return codec.NoMatch, nil
	case mentionsLabels(sniff.FirstLines(probe.File, probe.Options.Options)):
		return codec.Possible, nil
	case asksForColumnOfText(probe):
		return codec.Asked, nil
	}
	return codec.Likely, nil
}

// Fit implements [codec.Codec].
func (Pairs) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	if err := opts.CheckTargetAs(src.Name, codec.Pairs, asWords, asTokens, asCharacters); err != nil {
		return nil, nil, err
	}
	s, err := readSheet(ctx, src.File, []string{opts.Input, opts.Target}, opts)
	if err != nil {
		return nil, nil, err
	}
	source, target, err := s.askedColumns(sourceNames, targetNames)
	if err != nil {
		return nil, nil, err
	}
	p := newPairs(s, source, target)
	if err := p.leaveOutHalves(); err != nil {
		return nil, nil, err
	}
	schema := p.layOut()
	held, err := p.holdOut(schema)
	if err != nil {
		return nil, nil, err
	}
	p.fitSymbols(&schema, held)
	all, err := p.encode(schema)
	if err != nil {
		return nil, nil, err
	}
	return all.Divide(held)
}

// Apply implements [codec.Codec].
func (Pairs) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	s, err := readSheet(ctx, src.File, []string{schema.Input}, opts)
	if err != nil {
		return nil, nil, err
	}
	p := matchPairs(s, schema)
	if err := p.leaveOutHalves(); err != nil {
		return nil, nil, err
	}
	held, err := p.holdOut(schema)
	if err != nil {
		return nil, nil, err
	}
	all, err := p.encode(schema)
	if err != nil {
		return nil, nil, err
	}
	return all.Divide(held)
}

// Inputs implements [codec.Codec].
func (Pairs) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	sourceColumn := func(s *sheet) (int, error) { return matchPairs(s, schema).source, nil }
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		return readInputs(ctx, src.File, schema, opts, sourceColumn)
	})
}

// Numbers implements [codec.Codec].
func (Pairs) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	return codec.WholeNumbers[int32](values, count, schema.Shape, padding, len(schema.Symbols)-1)
}

// Split implements [codec.Codec].
func (Pairs) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	inputs, err := codec.Pick(set.Inputs, codec.Ascending(0, set.Len()))
	if err != nil {
		return nil, nil, err
	}
	if inputs.Dtype() != tensor.Int32 {
		return nil, nil, fault.Inputf("pairs hold int32, not %v", inputs.Dtype())
	}
	var sources []string
	for symbols := range slices.Chunk(inputs.Int32s(), inputs.Size()/set.Len()) {
		sources = append(sources, fmt.Sprint(symbols))
	}
	marks := holdGroups(sources, n, seed)
	if !slices.Contains(marks, true) {
		return nil, nil, fault.Inputf("cannot hold out any of %d pairs, as all have one source", set.Len())
	}
	return set.Divide(marks)
}

// Check implements [codec.Codec].
func (Pairs) Check(s codec.Schema) error {
	return checkSymbols(s, IsTokenizer(s.TargetAs) && s.TargetLength > 1 && len(s.Classes) > 1 && targetVocabulary(s).isValid())
}
