package series

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

const (
	// usualWindow is four years of months, or two days of hours.
	usualWindow = 48
	// maxSeasonalValues bounds the inputs of a set whose window is lengthened to span a season.
	maxSeasonalValues = 1 << 24
)

// fit settles how to read each column from the training part, and logs a summary.
func (t *table) fit() (codec.Schema, error) {
	schema := codec.Schema{
		Kind: codec.Series, Target: t.Names[t.target], TargetLength: cmp.Or(t.opts.Horizon, 1),
		Step: t.step, Timeline: t.timeline, Groups: t.namesOf(t.groups), Dialect: t.Dialect(),
	}
	notes := make([]string, len(t.Names))
	for column := range t.Names {
		tally := t.tally(column)
		c, note, err := t.fitColumn(column, tally)
		notes[column] = note
		switch {
		case err != nil:
			return schema, err
		case column == t.target:
			schema.Columns = slices.Insert(schema.Columns, 0, c)
			schema.TargetScales = codec.FitTargetScales(tally.Numbers)
		case c.As != "":
			schema.Columns = append(schema.Columns, c)
		}
	}
	features := codec.FeaturesOf(schema.Columns)
	schema.Shape = []int{cmp.Or(t.opts.Window, t.defaultWindow(features)), features}

	what := "a series"
	fitted := 0
	steps := 0
	if len(t.series) > 1 {
		what = fmt.Sprintf("%d series", len(t.series))
	}
	for _, s := range t.series {
		fitted += s.testFrom
		steps += len(s.rows)
	}
	t.opts.Logf("%s: %s, fitted on the first %d of %d steps (separator %q, decimal mark %q); window %d, horizon %d",
		t.Name, what, fitted, steps, t.Separator, t.Mark, schema.Shape[0], schema.TargetLength)
	t.LogNotes(notes)
	return schema, nil
}

// defaultWindow spans the calendar's longest season of which the training part holds enough.
func (t *table) defaultWindow(features int) int {
	var lengths []int
	for _, s := range t.series {
		lengths = append(lengths, s.testFrom)
	}
	slices.Sort(lengths)
	length := lengths[len(lengths)/2]
	window := max(1, min(usualWindow, length/5))
	if isNumbers(t.timeline) {
		return window
	}
	for _, season := range calendar(t.timeline.Calendar).seasons() {
		// One step more shows the change over a season.
		spanning := season + 1
		if 5*spanning <= 2*length && spanning*features*len(t.rows) <= maxSeasonalValues {
			window = max(window, spanning)
		}
	}
	return window
}

// tally counts a column's cells in the training part.
func (t *table) tally(column int) *cells.Tally {
	var tally cells.Tally
	count := 0
	for _, s := range t.series {
		for _, r := range s.rows[:s.testFrom] {
			tally.Add(r.Cells[column], t.Mark, r.Line, count)
			count++
		}
	}
	return &tally
}

// fitColumn returns the zero Column for one that later files are free to lack or to add.
func (t *table) fitColumn(column int, tally *cells.Tally) (c codec.Column, note string, err error) {
	name := t.Names[column]
	asked := t.asked[column]
	isTarget := column == t.target
	words, bad := tally.NonNumbers()
	if !isTarget {
		bad = tally.BadCell()
	}
	switch {
	case slices.Contains(t.groups, column):
		return c, fmt.Sprintf("tells the series apart; %s changes that", t.opts.Option("Group")), nil
	case asked == codec.AsCategories || asked == codec.AsIgnored && isTarget:
		return c, "", fault.Inputf("%s: column %q of a series cannot be read as %s", t.Name, name, asked)
	case asked == codec.AsIgnored:
		return codec.Column{Name: name, As: codec.AsIgnored}, "left out, as asked", nil
	case slices.Contains(t.time, column):
		return c, "the time or a count, which is no feature; " + t.describeSpan(), nil
	case bad != nil && asked == "":
		return c, "", t.opts.BadCell(t.Table, bad.Line, name, cells.NotANumber(bad.Text))
	case tally.Numbers.Count == 0 && isTarget:
		return c, "", fault.Inputf("%s: the training part has no number in the target, %q", t.Name, name)
	case tally.Numbers.Count == 0 || words > 0 && asked == "":
		return c, "left out, not numbers", nil
	case isTarget:
		note = "the target"
	case tally.Numbers.IsConstant() && asked == "":
		return c, "left out, constant", nil
	default:
		note = "number"
	}
	return codec.Column{Name: name, As: codec.AsNumber, Scale: codec.Standard(tally.Numbers), Lenient: asked == codec.AsNumber}, note, nil
}

// describeSpan shows how the dates were read.
func (t *table) describeSpan() string {
	first, last := t.series[0].rows[0], t.series[0].rows[0]
	for _, s := range t.series {
		if start := s.rows[0]; start.at < first.at {
			first = start
		}
		if end := s.rows[len(s.rows)-1]; end.at >= last.at {
			last = end
		}
	}
	return fmt.Sprintf("from %s to %s", format(t.timeline, first.moment), format(t.timeline, last.moment))
}
