package table

import (
	"context"
	"math"
	"slices"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Codec is the [codec.Codec] of tables.
type Codec struct{}

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Table, Takes: []string{"Target", "Columns"}}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	return codec.Likely.If(probe.IsTable()), nil
}

// Fit implements [codec.Codec].
func (Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	t, err := open(ctx, src.File, opts.Target, sniff.Hints{Target: opts.Target}, opts)
	if err != nil {
		return nil, nil, err
	}
	held, err := t.holdOut(t.keys)
	if err != nil {
		return nil, nil, err
	}
	schema, err := t.fit(ctx, held)
	if err != nil {
		return nil, nil, err
	}
	train, test, _, err = t.encode(ctx, schema, held)
	return train, test, err
}

// Apply implements [codec.Codec].
func (Codec) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	return apply(ctx, src.File, schema.Target, schema, opts)
}

func apply(ctx context.Context, f files.File, target string, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	t, err := open(ctx, f, target, hintsOf(schema), opts)
	if err != nil {
		return nil, nil, err
	}
	held, err := t.holdOut(schema.SplitKeys(t.keys))
	if err != nil {
		return nil, nil, err
	}
	train, test, e, err := t.encode(ctx, schema, held)
	if err != nil {
		return nil, nil, err
	}
	for i, c := range e.columns {
		if e.unseen[i] > 0 {
			opts.Logf("%s: column %q: values that the model has no category for are taken as missing (%d)", t.Name, c.Name, e.unseen[i])
		}
	}
	return train, test, nil
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		set, _, err := apply(ctx, src.File, "", schema, opts)
		return set, codec.ItemNames(src.Name, set.Len()), err
	})
}

// Numbers implements [codec.Codec].
func (Codec) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	used := codec.Used(schema.Columns)
	if err := codec.CheckCount(values, count, len(used)); err != nil {
		return nil, err
	}
	schema.Dialect.Decimal = "." // as they are written here
	var features []float32
	row := map[string]string{}
	for numbers := range slices.Chunk(values, len(used)) {
		for i, column := range used {
			cell := ""
			if !math.IsNaN(numbers[i]) {
				cell = strconv.FormatFloat(numbers[i], 'f', -1, 64)
			}
			if column.As == codec.AsDate && cell != "" {
				return nil, fault.Inputf("column %q holds dates, which %s cannot stand for: give the row as text", column.Name, cell)
			}
			if column.As == codec.AsCategories && cell != "" && !slices.ContainsFunc(column.Categories, cells.IsNumeral) {
				return nil, fault.Inputf("column %q holds words, such as %s, which %s cannot stand for: give the row as text",
					column.Name, notice.Brief(column.Categories), cell)
			}
			row[column.Name] = cell
		}
		item, err := EncodeRow(schema, row)
		if err != nil {
			return nil, err
		}
		features = append(features, item.Float32s()...)
	}
	return codec.Dense(features, count, schema.Shape), nil
}

// Split implements [codec.Codec].
func (Codec) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	return codec.SplitAtRandom(set, n, seed)
}

// Check implements [codec.Codec].
func (Codec) Check(s codec.Schema) error {
	return s.CheckShape(len(s.Shape) == 1 && s.Shape[0] == codec.FeaturesOf(s.Columns))
}
