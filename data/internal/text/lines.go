package text

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Lines is the [codec.Codec] of lines.
type Lines struct{}

// Describe implements [codec.Codec].
func (Lines) Describe() codec.Description {
	return codec.Description{Kind: codec.Lines, Takes: []string{"Target", "Input", "InputAs", "Vocabulary"}}
}

// Recognise implements [codec.Codec].
func (Lines) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	opts := probe.Options
	switch {
	// A fault in a file of fastText's is the reader's to report, lest it be learnt as plain text.
	case mentionsLabels(sniff.FirstLines(probe.File, opts.Options)) || asksForColumnOfText(probe):
		return codec.Asked, nil
	case holdsLines(probe.Profile()):
		return codec.Likely, nil
	}
	return codec.Possible.If(areLabelled(sample(probe.File, opts), opts.Target)), nil
}

// Fit implements [codec.Codec].
func (Lines) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	if err := opts.CheckTargetAs(src.Name, codec.Lines, codec.AsClasses); err != nil {
		return nil, nil, err
	}
	s, err := readSheet(ctx, src.File, []string{opts.Input, opts.Target}, opts)
	if err != nil {
		return nil, nil, err
	}
	l, err := guessLines(s)
	if err != nil {
		return nil, nil, err
	}
	if err := l.checkMissingLabels(); err != nil {
		return nil, nil, err
	}
	held, err := l.holdOut(codec.Schema{})
	if err != nil {
		return nil, nil, err
	}
	schema, err := l.fit(held)
	if err != nil {
		return nil, nil, err
	}
	all, err := l.encode(*schema)
	if err != nil {
		return nil, nil, err
	}
	return all.Divide(held)
}

// Apply implements [codec.Codec].
func (Lines) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	opts.Options = opts.After(schema.Dialect)
	s, err := readSheet(ctx, src.File, []string{schema.Input}, opts)
	if err != nil {
		return nil, nil, err
	}
	l, err := matchLines(s, schema)
	if err != nil {
		return nil, nil, err
	}
	held, err := l.holdOut(schema)
	if err != nil {
		return nil, nil, err
	}
	all, err := l.encode(schema)
	if err != nil {
		return nil, nil, err
	}
	return all.Divide(held)
}

// Inputs implements [codec.Codec].
func (Lines) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	textColumn := func(s *sheet) (int, error) {
		l, err := matchLines(s, schema)
		if err == nil && !s.hasHeader && s.knownLabels(schema.Classes, l.label) == 0 {
			err = fault.Inputf("%s: has %d columns, and neither a header nor labels to show which is the text; "+
				"give a text a line, in a file that is not named .csv", s.name, len(s.Names))
		}
		return l.text, err
	}
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		return readInputs(ctx, src.File, schema, opts, textColumn)
	})
}

// Numbers implements [codec.Codec].
func (Lines) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	return codec.WholeNumbers[int32](values, count, schema.Shape, padding, len(schema.Symbols)-1)
}

// Split implements [codec.Codec].
func (Lines) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	return codec.SplitAtRandom(set, n, seed)
}

// Check implements [codec.Codec].
func (Lines) Check(s codec.Schema) error {
	return checkSymbols(s, true)
}
