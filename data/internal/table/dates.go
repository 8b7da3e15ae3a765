package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
)

// fewDates serve better as categories.
const fewDates = 10

// A dateSurvey reads a column by each layout that it may have. The layout is a notation,
// so all rows settle it, as they do the decimal mark.
type dateSurvey struct {
	readings []*dateReading
	missing  int // in training rows
}

// A dateReading is what one layout makes of a column.
type dateReading struct {
	layout     string
	all        cells.Moments // of the seconds
	otherDates int           // cells that only another layout reads
	strays     int           // cells that none does

	// These are of the training rows.
	seconds cells.Moments
	cycles  []cells.Moments // of the positions in each of cells.Cycles
	unread  int
}

// surveyDates makes a further pass if any column seems to hold dates. The others get nil.
func (t *table) surveyDates(ctx context.Context, held []bool, s *survey, asked []string) ([]*dateSurvey, error) {
	surveys := make([]*dateSurvey, len(t.Names))
	var columns []int
	for i := range t.Names {
		if i == t.target || asked[i] != "" {
			continue
		}
		surveys[i] = newDateSurvey(&s.columns[i])
		if surveys[i] != nil {
			columns = append(columns, i)
		}
	}
	if columns == nil {
		return surveys, nil
	}
	missing := t.MissingWords()
	return surveys, t.eachItem(ctx, held, func(r sniff.Row, _ int, isHeld bool) error {
		for _, i := range columns {
			switch {
			case !missing.Has(r.Cells[i]) && !cells.IsPlaceholder(r.Cells[i]):
				for _, reading := range surveys[i].readings {
					reading.add(r.Cells[i], isHeld)
				}
			case !isHeld:
				surveys[i].missing++
			}
		}
		return nil
	})
}

// newDateSurvey returns nil unless nine tenths of a column's first words are dates.
func newDateSurvey(c *cells.Tally) *dateSurvey {
	if len(c.Words) <= fewDates {
		return nil
	}
	words := slices.SortedFunc(maps.Values(c.Words), func(a, b *cells.Word) int { return cmp.Compare(a.Line, b.Line) })
	words = words[:min(len(words), sniff.SampleRows)]
	layouts := map[string]bool{}
	others := 0
	for _, w := range words {
		readings, _ := cells.ReadDates([]string{w.Text})
		if len(readings) == 0 || cells.IsNumber(w.Text) {
			others++
		}
		if 10*others > len(words) {
			return nil
		}
		for _, r := range readings {
			layouts[r.Layout] = true
		}
	}
	s := &dateSurvey{}
	for _, layout := range slices.Sorted(maps.Keys(layouts)) {
		s.readings = append(s.readings, &dateReading{layout: layout, cycles: make([]cells.Moments, len(cells.Cycles))})
	}
	return s
}

func (r *dateReading) add(cell string, isHeld bool) {
	t, ok := cells.ReadDate(cell, r.layout)
	switch {
	case ok:
		r.all.Add(secondsOf(t))
	case r.otherDates > 0 || cells.IsTime(cell):
		r.otherDates++
	default:
		r.strays++
	}
	switch {
	case isHeld:
	case !ok:
		r.unread++
	default:
		r.seconds.Add(secondsOf(t))
		for i, cycle := range cells.Cycles {
			r.cycles[i].Add(float64(cycle.Of(t)))
		}
	}
}

func secondsOf(t time.Time) float64 { return float64(t.Unix()) }

// settle returns the one way to read all the dates, or else says why there is none.
func (s *dateSurvey) settle() (reading *dateReading, doubt string) {
	whole := slices.DeleteFunc(slices.Clone(s.readings), func(r *dateReading) bool { return r.otherDates > 0 || r.seconds.Count == 0 })
	if len(whole) == 0 {
		return nil, "they are written in several ways"
	}
	slices.SortStableFunc(whole, func(a, b *dateReading) int { return cmp.Compare(a.all.Deviation(), b.all.Deviation()) })
	reading = whole[0]
	for _, rival := range whole[1:] {
		// 15/01/22 may start or end with its year, but the days of a month span more years than a table does.
		movesYear := strings.HasPrefix(rival.layout, "06") != strings.HasPrefix(reading.layout, "06")
		isFarFetched := movesYear && rival.all.Deviation() > 2*reading.all.Deviation()
		if rival.all != reading.all && !isFarFetched {
			return nil, "the order of day, month and year is in doubt"
		}
	}
	return reading, ""
}

// fit keeps the cycles that vary. It returns a column without its name, and a note for the summary.
func (s *dateSurvey) fit(r *dateReading) (codec.Column, string) {
	column := codec.Column{
		As: codec.AsDate, Layout: r.layout, Scale: codec.Standard(r.seconds), SoftLimit: softLimit,
		MarksMissing: s.missing+r.unread > 0, Lenient: r.strays > 0,
	}
	for i, cycle := range cells.Cycles {
		// The weekday on which a month starts tells nothing.
		isAccident := cycle.Name == "weekday" && !hasDay(r.layout)
		if !r.cycles[i].IsConstant() && !isAccident {
			column.Cycles = append(column.Cycles, cycle.Name)
		}
	}
	note := "date (" + strings.Join(append([]string{"trend"}, column.Cycles...), ", ") + ")" + missingNote(s.missing)
	if r.strays > 0 {
		note += fmt.Sprintf(", other cells taken as missing (%d)", r.strays)
	}
	return column, note
}

func hasDay(layout string) bool { return strings.Contains(strings.Replace(layout, "2006", "", 1), "2") }

// encodeDate sets features that start as zeros.
func encodeDate(c *codec.Column, features []float32, cell string) error {
	t, ok := cells.ReadDate(cell, c.Layout)
	if !ok {
		isMissing := cells.IsPlaceholder(cell) || c.Lenient && !cells.IsTime(cell)
		if !isMissing {
			example := time.Date(2024, time.December, 31, 0, 0, 0, 0, time.UTC).Format(cmp.Or(c.Layout, "15:04"))
			return fmt.Errorf("%.60q is not a date or time with its parts in the order of the training data, as in %q", cell, example)
		}
		if c.MarksMissing {
			features[c.Features()-1] = 1
		}
		return nil
	}
	features[0] = float32(c.Standardise(secondsOf(t)))
	features = features[1:]
	for _, name := range c.Cycles {
		cycle := cells.CycleNamed(name)
		cycle.Encode(features, t)
		features = features[cycle.Features:]
	}
	return nil
}
