package series

import (
	"context"
	"errors"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/profile"
	"github.com/origo/origo/data/internal/sniff"
)

// mayBeForecast reports whether the target is a quantity, with few categories beside it: a
// series has a use for those that group it, and no others. Without a target, a column of
// sentences or of two values may be what is meant.
func mayBeForecast(p profile.Profile) bool {
	const mostGroupColumns = 2 // such as a shop and a product
	if p.Target != nil {
		categories := p.Count(func(c profile.Column) bool { return c != *p.Target && c.IsLabels() && c.Distinct > 1 })
		return p.Target.IsQuantity() && categories <= mostGroupColumns
	}
	return p.Count(profile.Column.IsQuantity) > 0 && p.Count(profile.Column.IsSentences) == 0
}

func isAllText(p profile.Profile) bool {
	return p.Count(profile.Column.IsQuantity) == 0 && p.Count(func(c profile.Column) bool { return c.IsTime }) == 0 &&
		p.Count(func(c profile.Column) bool { return !c.IsNumber }) > 0
}

// isRegular reports whether a file is a lone column of numbers, or one series or
// several whose times keep to a calendar.
func isRegular(ctx context.Context, f files.File, opts codec.Options) bool {
	if !sniff.IsTable(f, opts.Target, opts.Options) {
		return isLoneColumn(f, opts)
	}
	sample, err := openSample(ctx, f, opts)
	switch {
	case err != nil:
		return false
	case len(sample.Names) == 1:
		return sniff.Mostly(sample.rows, 0, cells.IsNumber)
	case !slices.ContainsFunc(sample.findTime(sample.isFree), sample.isMoreThanACount):
		return false
	}
	t, err := open(ctx, f, sniff.Hints{Target: opts.Target}, opts)
	if err != nil || t.findSeries() != nil || !slices.ContainsFunc(t.present(t.timeline.Columns), t.isMoreThanACount) {
		return false
	}
	return !calendar(t.fitCalendar()).isZero()
}

// openSample reads the first rows alone, since a table with no time may be huge.
func openSample(ctx context.Context, f files.File, opts codec.Options) (*table, error) {
	opened, err := sniff.OpenTable(f, sniff.Hints{Target: opts.Target}, opts.Options)
	if err != nil {
		return nil, err
	}
	// Only a full scan settles the mark, and a count has none.
	opened.Mark = cells.Point
	t := &table{Table: opened, opts: opts, target: -1, asked: opts.AskedColumns(opened.Header)}
	enough := errors.New("enough")
	err = t.EachRow(ctx, func(r sniff.Row) error {
		t.rows = append(t.rows, r.Clone())
		if len(t.rows) == sniff.SampleRows {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return t, nil
	}
	return t, err
}

// isMoreThanACount reports whether a column of the time holds dates or is named for a time.
func (t *table) isMoreThanACount(column int) bool {
	name := sniff.Key(t.Names[column])
	return sniff.Mostly(t.sample(), column, cells.IsTime) || name != "index" && slices.Contains(cells.TimeNames, name)
}
