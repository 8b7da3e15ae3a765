package series

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
)

// An arrangement is a table's series, each in order of time by one reading.
type arrangement struct {
	layout string
	series []*series
	// refused is the line of a time that leaves no order to be found, or 0.
	refused int
	// These count the series that needed it.
	reversed, sorted, clockChanges int
}

// arrange divides the rows into series, and puts the oldest of each first.
func (t *table) arrange(all *times) error {
	if all == nil {
		t.opts.Logf("%s: no column tells the time, so the first row is taken as the oldest", t.Name)
		t.noteBlankRows()
		t.series = t.divide(make([]moment, len(t.rows)))
		return t.checkNamed()
	}
	var candidates []arrangement
	for _, r := range all.readings {
		a := arrangement{layout: r.layout, series: t.divide(r.moments)}
		for _, s := range a.series {
			a.refused = cmp.Or(a.refused, a.order(s))
		}
		candidates = append(candidates, a)
	}
	best := slices.MinFunc(candidates, compareArrangements)
	if best.refused > 0 {
		row := slices.IndexFunc(t.rows, func(r sniff.Row) bool { return r.Line == best.refused })
		return t.refuseTime(all, row, "is repeated or out of order; keep one row for each time, "+
			"train with "+t.opts.OptionSet("Group", "COLUMN")+" if the file holds several series")
	}
	t.series = best.series
	t.timeline = codec.Timeline{Columns: t.namesOf(all.columns), Layout: best.layout}
	if best.reversed > 0 {
		t.opts.Logf("%s: the newest row is first, so the rows are read from the last", t.Name)
	}
	if best.sorted > 0 {
		t.opts.Logf("%s: the rows are out of order, so they are sorted by time", t.Name)
	}
	if best.clockChanges > 0 {
		t.opts.Logf("%s: an hour is repeated where the clocks go back, and is read in the file's order", t.Name)
	}
	return t.checkNamed()
}

// compareArrangements ranks the readings of such as 01/02/2024: the one that is in order and has fewer gaps is meant.
func compareArrangements(a, b arrangement) int {
	switch {
	case a.refused > 0 && b.refused > 0:
		return cmp.Compare(b.refused, a.refused)
	case a.refused > 0 || b.refused > 0:
		return cmp.Compare(a.refused, b.refused)
	}
	return cmp.Or(cmp.Compare(a.sorted, b.sorted), cmp.Compare(a.span(), b.span()))
}

// span is the number of steps that the series would have with no gaps.
func (a *arrangement) span() (steps float64) {
	step := usualStep(a.series)
	for _, s := range a.series {
		steps += math.Round((s.rows[len(s.rows)-1].at - s.rows[0].at) / step)
	}
	return steps
}

// order puts the oldest row first. It returns the line of a time that it cannot place, or 0.
func (a *arrangement) order(s *series) (refused int) {
	if firstMisplaced(s.rows) == 0 {
		return 0
	}
	rows := slices.Clone(s.rows)
	isReversed := rows[0].at > rows[len(rows)-1].at
	if isReversed {
		slices.Reverse(rows)
	}
	changes := 0
	if a.layout != numberLayout {
		changes = undoClockChanges(rows)
	}
	misplaced := firstMisplaced(rows)
	if misplaced == 0 {
		s.rows = rows
		a.clockChanges += changes
		if isReversed {
			a.reversed++
		}
		return 0
	}
	slices.SortStableFunc(s.rows, func(a, b row) int { return cmp.Compare(a.at, b.at) })
	if repeated := firstMisplaced(s.rows); repeated > 0 {
		return repeated
	}
	// Times of day, and numbers such as those of weeks, may have come full circle.
	if a.layout == "" || a.layout == numberLayout && (!areEven(stepsOf(s)) || isRotated(rows)) {
		return misplaced
	}
	a.sorted++
	return 0
}

// firstMisplaced is the line of the first row that is no later than the one before, or 0.
func firstMisplaced(rows []row) int {
	for i, r := range rows[1:] {
		if r.at <= rows[i].at {
			return r.Line
		}
	}
	return 0
}

// isRotated reports whether times run one way but for a single jump.
func isRotated(rows []row) bool {
	falls := 0
	for i, r := range rows[1:] {
		if r.at < rows[i].at {
			falls++
		}
	}
	return falls == 1 || falls == len(rows)-2
}

// undoClockChanges adds an hour to all that follows the end of daylight saving time, in times
// with no offset. It shows once a year, in a night of spring or autumn, as a step an hour short.
func undoClockChanges(rows []row) (changes int) {
	const hour = 3600
	step := median(stepsOf(&series{rows: rows}))
	last := math.Inf(-1)
	if step <= 0 || step > hour {
		return 0
	}
	months := []time.Month{time.February, time.March, time.April, time.September, time.October, time.November}
	for i := 1; i < len(rows); i++ {
		r := &rows[i]
		r.at += float64(changes * hour)
		isNight := r.date.Hour() <= 3 || r.date.Hour() == 23
		if r.at-rows[i-1].at == step-hour && isNight && slices.Contains(months, r.date.Month()) && r.at-last > 300*secondsADay {
			r.at += hour
			last = r.at
			changes++
		}
	}
	return changes
}

// fillGaps adds an empty row for each that a gap lacks. It returns the step, or 0
// if the rows are taken as they come.
func (t *table) fillGaps(step float64, mostAdded int) float64 {
	if len(t.timeline.Columns) == 0 || len(t.rows) == len(t.series) {
		return 0
	}
	filled := make([][]row, len(t.series))
	blank := make([]string, len(t.Names))
	added, firstGap := 0, 0
	for j, s := range t.series {
		filled[j] = s.rows[:1:1]
		for i, r := range s.rows[1:] {
			steps := (r.at - s.rows[i].at) / step
			whole := math.Round(steps)
			isWhole := whole >= 1 && math.Abs(steps-whole) < 0.25
			if firstGap == 0 && (whole > 1 || !isWhole) {
				firstGap = r.Line
			}
			if !isWhole || float64(added)+whole-1 > float64(mostAdded) {
				t.opts.Logf("%s: the times are not one step apart, first at row %d; each row is taken as one step all the same", t.Name, firstGap)
				return 0
			}
			if whole == 1 && len(filled[j]) == i+1 {
				// Up to the first gap, nothing is copied.
				filled[j] = s.rows[: i+2 : i+2]
				continue
			}
			for range int(whole) - 1 {
				filled[j] = append(filled[j], row{Row: sniff.Row{Line: r.Line, Cells: blank}})
				added++
			}
			filled[j] = append(filled[j], r)
		}
	}
	if added > 0 {
		t.opts.Logf("%s: the times have gaps, the first beside row %d; the steps in them are taken as missing (%d)", t.Name, firstGap, added)
	}
	for j, s := range t.series {
		s.rows = filled[j]
	}
	return step
}

// noteBlankRows is for a series with no time, where a blank row may be a missing value.
func (t *table) noteBlankRows() {
	for i, r := range t.rows[1:] {
		if r.Line > t.rows[i].Line+1 {
			t.opts.Logf("%s: blank rows, such as row %d, are passed over; write NA for a missing value", t.Name, r.Line-1)
			return
		}
	}
}

// stepsOf lists the time from each row to the next.
func stepsOf(all ...*series) (steps []float64) {
	for _, s := range all {
		steps = slices.Grow(steps, len(s.rows))
		for i, r := range s.rows[1:] {
			steps = append(steps, r.at-s.rows[i].at)
		}
	}
	return steps
}

func usualStep(all []*series) float64 { return cmp.Or(median(stepsOf(all...)), 1) }

// median is the lower of two middle values, and 0 of none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[(len(sorted)-1)/2]
}

// areEven reports whether nine steps in ten are the usual one.
func areEven(steps []float64) bool {
	usual := median(steps)
	even := 0
	for _, step := range steps {
		if math.Abs(step/usual-1) < 0.02 {
			even++
		}
	}
	return 10*even >= 9*len(steps)
}
