package series

import (
	"cmp"
	"context"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// A table is a file of one series or several, held in memory.
type table struct {
	*sniff.Table
	opts  codec.Options
	rows  []sniff.Row // in the file's order
	asked []string    // how to read each column, by the options, or ""

	// These are indexes of columns.
	target int
	time   []int // all that tell the time, or count the rows
	groups []int // those that tell the series apart

	timeline codec.Timeline
	step     float64
	series   []*series
}

// A series has a row for each step of time, oldest first.
type series struct {
	name string // "" if the file has only one
	rows []row
	// testFrom and testTo bound the steps of the test part. The training part precedes it.
	testFrom, testTo int
}

type row struct {
	sniff.Row
	moment
}

// open reads the rows of a file.
func open(ctx context.Context, f files.File, hints sniff.Hints, opts codec.Options) (*table, error) {
	opened, err := sniff.OpenTable(f, hints, opts.Options)
	if err != nil {
		return nil, err
	}
	t := &table{Table: opened, opts: opts, target: -1, asked: opts.AskedColumns(opened.Header)}
	return t, t.Scan(ctx, func(r sniff.Row) { t.rows = append(t.rows, r.Clone()) })
}

// openToFit finds the time, the series and the target, and puts the rows in order.
func openToFit(ctx context.Context, f files.File, opts codec.Options) (*table, error) {
	t, err := open(ctx, f, sniff.Hints{Target: opts.Target}, opts)
	if err != nil {
		return nil, err
	}
	if err := t.findSeries(); err != nil {
		return nil, err
	}
	if err := t.findTarget(); err != nil {
		return nil, err
	}
	t.timeline.Calendar = t.fitCalendar()
	// Wider gaps, such as a market's weekends, are likelier no part of the series.
	t.step = t.fillGaps(usualStep(t.series), len(t.rows)/10)
	return t, t.trim()
}

// findSeries arranges the rows with no schema to go by.
func (t *table) findSeries() (err error) {
	if err := cmp.Or(t.CheckNames(), t.opts.CheckColumns(t.Table)); err != nil {
		return err
	}
	if t.opts.Target != "" {
		t.target, err = t.Named(t.opts.Target)
		if err != nil {
			return t.opts.NoColumn(t.Name, "the target", err)
		}
	}
	t.groups, err = t.askedGroups()
	if err != nil {
		return err
	}
	t.time = t.findTime(t.isFree)
	times, err := t.readTimes(codec.Timeline{})
	if err != nil {
		return err
	}
	if t.groups == nil && times != nil {
		t.groups = t.findGroups(times.readings[0].moments)
	}
	return t.arrange(times)
}

// openToApply is openToFit for a model's columns, timeline and step.
func openToApply(ctx context.Context, f files.File, schema codec.Schema, opts codec.Options) (*table, error) {
	t, err := open(ctx, f, sniff.Hints{Target: schema.Target, Dialect: schema.Dialect}, opts)
	if err != nil {
		return nil, err
	}
	// With one feature, a file that lacks the names can mean only one thing.
	isUnnamed := schema.Shape[1] == 1 && (sniff.IsDefaultName(t.Names[len(t.Names)-1]) || sniff.IsDefaultName(schema.Target))
	target, err := t.Named(schema.Target)
	if err == nil {
		t.target = target
	} else if !isUnnamed {
		return nil, opts.NoColumn(t.Name, "the target", err)
	}
	// A later file may hold just one of the series, and then needs no column to name it.
	t.groups = t.present(schema.Groups)
	var features []string
	for _, c := range schema.Columns {
		features = append(features, c.Name)
	}
	known := t.present(features)
	t.time = t.findTime(func(column int) bool { return t.isFree(column) && !slices.Contains(known, column) })
	times, err := t.readTimes(schema.Timeline)
	if err != nil {
		return nil, err
	}
	if err := t.arrange(times); err != nil {
		return nil, err
	}
	if err := t.findTarget(); err != nil {
		return nil, err
	}
	t.timeline.Calendar = schema.Timeline.Calendar
	if len(schema.Timeline.Columns) == 0 || isNumbers(schema.Timeline) != isNumbers(t.timeline) {
		t.timeline.Calendar = t.fitCalendar()
	}
	isOnTheStep := schema.Step > 0 && t.fillGaps(schema.Step, len(t.rows)) > 0
	// The model's calendar would misdate what follows a file that keeps to another.
	if saved := calendar(t.timeline.Calendar); !isOnTheStep && !saved.isZero() && 2*t.countForetold(saved) < len(stepsOf(t.series...)) {
		t.timeline.Calendar = t.fitCalendar()
	}
	return t, t.trim()
}

// present gives the columns of those names that the file has.
func (t *table) present(names []string) (columns []int) {
	for _, name := range names {
		if column, err := t.Find(name); err == nil {
			columns = append(columns, column)
		}
	}
	return columns
}

func (t *table) namesOf(columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, t.Names[column])
	}
	return names
}

// isFree reports whether a column has no role yet.
func (t *table) isFree(column int) bool {
	return column != t.target && t.asked[column] == "" && !slices.Contains(t.groups, column) && !slices.Contains(t.time, column)
}

// findTarget takes the only column of numbers, unless the target is known.
func (t *table) findTarget() error {
	if t.target >= 0 {
		return nil
	}
	var numeric []int
	for column := range t.Names {
		mayBeTarget := !slices.Contains(t.time, column) && !slices.Contains(t.groups, column) && t.asked[column] != codec.AsIgnored
		if mayBeTarget && sniff.Mostly(t.rows, column, cells.IsNumber) {
			numeric = append(numeric, column)
		}
	}
	switch len(numeric) {
	case 0:
		return fault.Inputf("%s: has no column of numbers to forecast among %s; name one with %s, or say what the file holds with %s",
			t.Name, notice.Brief(t.Names), t.opts.Option("Target"), t.opts.Option("Kinds"))
	case 1:
		t.target = numeric[0]
		return nil
	}
	return fault.Inputf("%s: has %d columns of numbers (%s); name the one to forecast with %s",
		t.Name, len(numeric), notice.Columns(t.namesOf(numeric)), t.opts.Option("Target"))
}

// trim drops the rows before each series' first value of the target, and those after its last.
func (t *table) trim() error {
	hasValue := func(r row) bool { return !cells.IsPlaceholder(r.Cells[t.target]) }
	t.series = slices.DeleteFunc(t.series, func(s *series) bool { return !slices.ContainsFunc(s.rows, hasValue) })
	if len(t.series) == 0 {
		return fault.Inputf("%s: no row has a value for the target, %q", t.Name, t.Names[t.target])
	}
	dropped := 0
	for _, s := range t.series {
		first := slices.IndexFunc(s.rows, hasValue)
		end := len(s.rows)
		for !hasValue(s.rows[end-1]) {
			end--
		}
		dropped += len(s.rows) - (end - first)
		s.rows = s.rows[first:end]
	}
	switch rows := t.series[0].rows; {
	case dropped == 0:
	case len(t.series) == 1:
		t.opts.Logf("%s: the series runs from row %d to row %d, since those beyond have no %s",
			t.Name, rows[0].Line, rows[len(rows)-1].Line, t.Names[t.target])
	default:
		t.opts.Logf("%s: leaving out %d rows at the ends of the series, which have no %s", t.Name, dropped, t.Names[t.target])
	}
	return nil
}

// holdOut sets the bounds of each series' test part.
func (t *table) holdOut() (err error) {
	h := t.opts.Holdout
	// A fold trains on its past, so the first of one more parts is never held out.
	if h.Folds > 0 {
		h.Folds++
	}
	for _, s := range t.series {
		if len(t.series) > 1 && len(s.rows) < max(2, h.Folds) {
			s.testFrom = len(s.rows)
			s.testTo = len(s.rows)
			continue
		}
		if h.On && 1 < len(s.rows) && len(s.rows) < h.Folds {
			return fault.Inputf("%s: has %d steps, too few for %d folds and a past to train on", t.Name, len(s.rows), h.Folds-1)
		}
		s.testFrom, s.testTo, err = h.Span(t.Name, len(s.rows), 5)
		if err != nil {
			return err
		}
	}
	return nil
}
