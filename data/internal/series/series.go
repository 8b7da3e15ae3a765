// Package series reads a table with a row for each step of time, as windows and what follows them.
//
// The time is a column of dates, with any time of day beside it; or columns named year, month, day
// and so on; or numbers under a name such as time or step; or a first column that counts evenly.
// Distinct times may come in any order, and a repeated or unreadable one is an error, except for
// the hour that daylight saving repeats.
//
// If the times are whole steps apart and the gaps add at most a tenth, the gaps are missing values.
// Otherwise each row is one step. A later file is held to the model's step, and gaps may double its
// length. A time with an offset is continued with that of the file's last row.
//
// No item has targets in two parts, but a test window looks back into the training part. A separate
// test file stands alone, so its first window is only looked at.
package series

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Codec is the [codec.Codec] of series.
type Codec struct{}

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Series, Takes: []string{"Target", "Columns", "Horizon", "Group"}}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	opts := probe.Options
	switch {
	// A file of texts with no quantity is left to another kind, which then refuses the option by name.
	case (opts.Group != "" || opts.Horizon != 0) && !isAllText(probe.Profile()):
		return codec.Asked, nil
	case opts.TargetAs != codec.AsClasses && mayBeForecast(probe.Profile()) && isRegular(ctx, probe.File, opts):
		return codec.Likely, nil
	}
	return codec.AnyTable.If(probe.IsTable() || isLoneColumn(probe.File, opts)), nil
}

func isLoneColumn(f files.File, opts codec.Options) bool {
	rows := sniff.FirstLines(f, opts.Options)
	width, _ := sniff.Commonest(rows, sniff.Row.Width)
	return width == 1 && sniff.Mostly(rows, 0, cells.IsNumber)
}

// Fit implements [codec.Codec].
func (Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	if err := opts.CheckTargetAs(src.Name, codec.Series, codec.AsNumber); err != nil {
		return nil, nil, err
	}
	t, err := openToFit(ctx, src.File, opts)
	if err != nil {
		return nil, nil, err
	}
	if err := t.holdOut(); err != nil {
		return nil, nil, err
	}
	schema, err := t.fit()
	if err != nil {
		return nil, nil, err
	}
	return t.parts(schema)
}

// Apply implements [codec.Codec].
func (Codec) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	t, err := openToApply(ctx, src.File, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	if err := t.holdOut(); err != nil {
		return nil, nil, err
	}
	return t.parts(schema)
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	var all origins
	set, names, err := codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		part, err := LastWindows(ctx, src.File, schema, opts)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, originsOf(part)...)
		return part, slices.Repeat([]string{src.Name}, part.Len()), nil
	})
	if err != nil {
		return nil, nil, err
	}
	set.Annotations = all
	return set, names, nil
}

// Numbers implements [codec.Codec].
func (Codec) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	var scales []codec.Scale
	for _, c := range codec.Used(schema.Columns) {
		scales = append(scales, c.Scale)
	}
	return codec.ScaledNumbers(values, count, schema.Shape, scales)
}

// Split implements [codec.Codec].
func (Codec) Split(set *codec.Set, n int, _ uint64) (rest, held *codec.Set, err error) {
	total := set.Len()
	overlap := 0
	if set.Targets != nil {
		overlap = set.Targets.Size()/total - 1
	}
	// Each series loses its last items before the held part, whose targets reach into it.
	toDrop := map[string]int{}
	for item := total - n; item < total; item++ {
		toDrop[Name(set, item)] = overlap
	}
	var kept []int32
	for item := total - n - 1; item >= 0; item-- {
		name := Name(set, item)
		if toDrop[name] > 0 {
			toDrop[name]--
			continue
		}
		kept = append(kept, int32(item))
	}
	if len(kept) == 0 {
		return nil, nil, fault.Inputf("cannot hold out %d of %d items: with a horizon of %d, none would be left", n, total, overlap+1)
	}
	slices.Reverse(kept)
	return set.Subsets(kept, codec.Ascending(total-n, total))
}

// Check implements [codec.Codec].
func (Codec) Check(s codec.Schema) error {
	if calendar(s.Timeline.Calendar).isDamaged() {
		return fault.Inputf("the model's record of its calendar is damaged")
	}
	isOdd := func(c codec.Column) bool { return c.As == codec.AsCategories || c.MarksMissing }
	return s.CheckShape(len(s.Shape) == 2 && s.Shape[1] == codec.FeaturesOf(s.Columns) && s.Columns[0].As == codec.AsNumber &&
		!slices.ContainsFunc(s.Columns, isOdd) && s.TargetLength > 0 && s.Step >= 0)
}
