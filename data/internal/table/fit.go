package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// fit settles how to read each column, and logs a summary.
func (t *table) fit(ctx context.Context, held []bool) (codec.Schema, error) {
	schema := codec.Schema{Kind: codec.Table, Dialect: t.Dialect()}
	asked, err := t.askedColumns()
	if err != nil {
		return schema, err
	}
	s, err := t.surveyByType(ctx, held, asked)
	if err != nil {
		return schema, err
	}
	dates, err := t.surveyDates(ctx, held, s, asked)
	if err != nil {
		return schema, err
	}
	notes := make([]string, len(t.Names))
	for i, name := range t.Names {
		if i == t.target {
			continue
		}
		column, note := t.fitColumn(&s.columns[i], dates[i], asked[i])
		column.Name = name
		schema.Columns = append(schema.Columns, column)
		notes[i] = note
	}
	if t.target >= 0 {
		notes[t.target], err = t.fitTarget(&schema, s)
		if err != nil {
			return schema, err
		}
	}
	schema.Shape = []int{codec.FeaturesOf(schema.Columns)}
	t.opts.Logf("%s: %d features, fitted on %d of %d rows (separator %q, decimal mark %q)",
		t.Name, schema.Shape[0], len(held)-codec.CountTrue(held), len(held), t.Separator, t.Mark)
	t.LogNotes(notes)
	if schema.Shape[0] == 0 {
		return schema, fault.Inputf("%s: no column is left to learn from among %s; keep one with %s or %s",
			t.Name, notice.Brief(t.Names), t.opts.ColumnAs("NAME", codec.AsNumber), t.opts.ColumnAs("NAME", codec.AsCategories))
	}
	return schema, nil
}

// askedColumns checks the names, and lists how the options say to read each column, or "".
func (t *table) askedColumns() ([]string, error) {
	if err := t.CheckNames(); err != nil {
		return nil, err
	}
	if err := t.opts.CheckColumns(t.Table); err != nil {
		return nil, err
	}
	asked := t.opts.AskedColumns(t.Header)
	if t.target >= 0 && asked[t.target] != "" {
		return nil, fault.Inputf("%s: %q is the target, so %s says how to read it, not %s",
			t.Name, t.Names[t.target], t.opts.Option("TargetAs"), t.opts.Option("Columns"))
	}
	return asked, nil
}

// fitTarget settles whether the target is classes or a number, and returns a note for the summary.
func (t *table) fitTarget(schema *codec.Schema, s *survey) (note string, err error) {
	schema.Target = t.Names[t.target]
	as := t.opts.TargetAs
	trained := &s.columns[t.target]
	values := &s.targetValues
	asClasses := t.opts.OptionSet("TargetAs", codec.AsClasses)
	bad := values.BadCell()
	if as == codec.AsNumber || bad == nil && values.Numbers.Count > values.WordCells {
		bad = values.FirstWord()
	}
	if bad != nil && as != codec.AsClasses {
		return "", t.ErrorAt(bad.Line, schema.Target, fmt.Errorf("%w; mend or empty the cell, or give %s", cells.NotANumber(bad.Text), asClasses))
	}
	isNumeric := values.WordCells == 0
	if as == codec.AsNumber || as == "" && isNumeric && !cells.SuggestClasses(slices.Collect(maps.Keys(trained.Words)), trained.WordCells) {
		schema.TargetScales = codec.FitTargetScales(s.trainedTarget.Numbers)
		return "the target, a number; " + asClasses + " changes that", t.checkStrayTarget(s)
	}
	classes, typos, err := s.targetNames.Classes(t.Name, schema.Target, as != "", t.opts.Notifier)
	for _, word := range slices.Sorted(maps.Keys(t.unlabelled)) {
		if err := t.opts.CheckMissingLabel(t.Name, t.unlabelled[word], word, classes); err != nil {
			return "", err
		}
	}
	if err != nil {
		return "", err
	}
	schema.Classes = classes
	note = "the target, " + notice.Values("classes", classes, typos)
	if isNumeric {
		note += "; " + t.opts.OptionSet("TargetAs", codec.AsNumber) + " changes that"
	}
	return note, nil
}

// strayDistance is how far beyond the usual targets, in units of their range, one is taken for a mistake.
const strayDistance = 100

// checkStrayTarget refuses a target such as 999999 among prices, whose squared error
// would outweigh all the others, unless the options ask for the numbers as they are.
func (t *table) checkStrayTarget(s *survey) error {
	sample := s.columns[t.target].Sample
	if t.opts.TargetAs != "" || len(sample) < cells.SampleSize/4 {
		return nil
	}
	slices.Sort(sample)
	trimmed := 1 + len(sample)/128
	low, high := sample[trimmed], sample[len(sample)-1-trimmed]
	for _, e := range []extreme{s.least, s.most} {
		if low < high && max(low-e.value, e.value-high) > strayDistance*(high-low) {
			value := strconv.FormatFloat(e.value, 'f', -1, 64)
			return t.ErrorAt(e.line, t.Names[t.target], fmt.Errorf(
				"%s would outweigh the other targets, which nearly all lie from %g to %g; mend it, leave such rows out with %s, or keep them with %s",
				value, low, high, t.opts.OptionSet("Missing", value), t.opts.OptionSet("TargetAs", codec.AsNumber)))
		}
	}
	return nil
}
