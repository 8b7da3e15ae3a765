package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
)

// numberLayout is that of times that are no dates.
const numberLayout = "number"

func isNumbers(line codec.Timeline) bool { return line.Layout == numberLayout }

// A moment is the time of a row.
type moment struct {
	at   float64 // in seconds, if it is a date
	date time.Time
}

// A reading is the time of each row, by one layout.
type reading struct {
	layout  string
	moments []moment
}

// times are what a table says of the time of its rows.
type times struct {
	columns  []int
	stamps   []string
	readings []reading // at least one
}

func (t *table) sample() []sniff.Row { return t.rows[:min(len(t.rows), sniff.SampleRows)] }

// findTime lists the columns, of those that are free, that tell the time or count
// the rows: first those with dates, then those named for a time.
func (t *table) findTime(isFree func(column int) bool) (columns []int) {
	rank := map[int]int{}
	for column, name := range t.Names {
		named := slices.Index(cells.TimeNames, sniff.Key(name))
		switch {
		case !isFree(column):
			continue
		case sniff.Mostly(t.sample(), column, cells.IsTime):
			rank[column] = -1
		case named >= 0:
			rank[column] = named
		case (column == 0 && !t.opts.Records || sniff.IsIDName(name)) && t.isRamp(column):
			rank[column] = len(cells.TimeNames)
		default:
			continue
		}
		columns = append(columns, column)
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return columns
}

// isRamp reports whether a column, with others beside it, holds numbers that only
// rise or only fall, and nearly always by the same step.
func (t *table) isRamp(column int) bool {
	numbers, failed := t.numbers(column)
	if failed >= 0 || len(t.Names) == 1 || len(numbers) < 3 {
		return false
	}
	steps := make([]float64, len(numbers)-1)
	for i := range steps {
		steps[i] = (numbers[i+1].at - numbers[i].at) * math.Copysign(1, numbers[1].at-numbers[0].at)
	}
	return slices.Min(steps) > 0 && areEven(steps)
}

// numbers reads a column, or gives the first row that holds no number.
func (t *table) numbers(column int) (numbers []moment, failed int) {
	for i, r := range t.rows {
		x, ok := t.Mark.Parse(r.Cells[column])
		if !ok {
			return nil, i
		}
		numbers = append(numbers, moment{at: x})
	}
	return numbers, -1
}

// stamps gives the text of each row's time, and the columns that it comes from: of some
// candidates, a date and any time of day, or the parts of a date, or else just the first.
func (t *table) stamps(candidates []int) (stamps []string, columns []int) {
	clock := slices.IndexFunc(candidates, func(column int) bool { return sniff.Mostly(t.sample(), column, cells.IsClock) })
	date := slices.IndexFunc(candidates, func(column int) bool {
		return sniff.Mostly(t.sample(), column, cells.IsTime) && !sniff.Mostly(t.sample(), column, cells.IsClock)
	})
	part := func(name string) int {
		if column, err := t.Find(name); err == nil && slices.Contains(candidates, column) {
			return column
		}
		return -1
	}
	columns = candidates[:1]
	format := "%s"
	switch {
	case date >= 0 && clock >= 0:
		columns = []int{candidates[date], candidates[clock]}
		format = "%s %s"
	case date >= 0 && part("hour") >= 0 && !strings.Contains(t.rows[0].Cells[candidates[date]], ":"):
		columns = []int{candidates[date], part("hour")}
		format = "%s %s:0"
	case date >= 0:
	case part("year") >= 0 && part("month") >= 0:
		columns = nil
		for _, name := range cells.CalendarNames {
			if part(name) < 0 {
				break
			}
			columns = append(columns, part(name))
		}
		format = []string{2: "%s-%s", "%s-%s-%s", "%s-%s-%s %s:0", "%s-%s-%s %s:%s"}[len(columns)]
	case part("year") >= 0 && part("quarter") >= 0:
		columns = []int{part("year"), part("quarter")}
		format = "%s Q%s"
	}
	for _, r := range t.rows {
		parts := make([]any, len(columns))
		for i, column := range columns {
			parts[i] = r.Cells[column]
		}
		stamps = append(stamps, strings.Replace(fmt.Sprintf(format, parts...), "QQ", "Q", 1))
	}
	return stamps, columns
}

// readTimes returns nil if no column tells the time. The columns and the layout of the
// training file are taken wherever they fit, so that a short file is read as that was.
func (t *table) readTimes(trained codec.Timeline) (*times, error) {
	candidates := t.present(trained.Columns)
	if len(candidates) < max(1, len(trained.Columns)) {
		candidates = t.time
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	var all times
	all.stamps, all.columns = t.stamps(candidates)
	first := all.columns[0]
	holdsNumbers := len(all.columns) == 1 && sniff.Mostly(t.rows, first, cells.IsNumber)
	dates, failed := cells.ReadDates(all.stamps)
	// Of numbers, only such as 20240131 can be dates.
	if !holdsNumbers || cells.IsNumeral(all.stamps[0]) {
		for _, d := range dates {
			all.readings = append(all.readings, readingOf(d, all.stamps[0]))
		}
	}
	if holdsNumbers {
		var numbers []moment
		numbers, failed = t.numbers(first)
		if failed < 0 {
			all.readings = append(all.readings, reading{numberLayout, numbers})
		}
	}
	if len(all.readings) == 0 {
		return nil, t.refuseTime(&all, failed, "is not written as a date or a number like those above it; write dates as 2024-01-31")
	}
	if i := slices.IndexFunc(all.readings, func(r reading) bool { return r.layout == trained.Layout }); i >= 0 {
		all.readings = all.readings[i : i+1]
	}
	return &all, nil
}

func (t *table) refuseTime(all *times, row int, why string) error {
	name := t.Names[all.columns[0]]
	err := fmt.Errorf("the time %.40q %s, or take the rows as they come with %s", all.stamps[row], why, t.opts.ColumnAs(name, codec.AsIgnored))
	return t.ErrorAt(t.rows[row].Line, name, err)
}

// quarterLayout is that of quarters, which package cells reads as their first months.
const quarterLayout = "2006 Q1"

// secondsAMonth is the mean of the Gregorian calendar.
const secondsAMonth = 365.2425 / 12 * secondsADay

// readingOf makes all months equally long, if the dates are whole months apart.
func readingOf(dates cells.Reading, firstStamp string) reading {
	r := reading{layout: dates.Layout, moments: make([]moment, len(dates.Times))}
	if strings.ContainsAny(firstStamp, "Qq") && !hasDays(r.layout) {
		r.layout = quarterLayout
	}
	if !strings.Contains(r.layout, "2006") {
		settleCentury(dates.Times)
	}
	first := dates.Times[0].UTC()
	isMonthly := !slices.ContainsFunc(dates.Times, func(date time.Time) bool {
		date = date.UTC()
		isSameDay := date.Day() == first.Day() || date.AddDate(0, 0, 1).Day() == 1
		return !isSameDay || timeOfDay(date) != timeOfDay(first) || date.Nanosecond() != 0
	})
	for i, date := range dates.Times {
		r.moments[i] = moment{float64(date.Unix()) + float64(date.Nanosecond())/1e9, date}
		if isMonthly {
			r.moments[i].at = float64(monthNumber(date.UTC())) * secondsAMonth
		}
	}
	return r
}

func hasDays(layout string) bool {
	return strings.Contains(strings.Replace(layout, "2006", "", 1), "2")
}

// settleCentury joins years of two digits that package time has put on both sides of its
// pivot, as it does 68 and 69: those after the widest gap belong a century earlier.
func settleCentury(dates []time.Time) {
	years := make([]int, len(dates))
	for i, date := range dates {
		years[i] = date.Year()
	}
	slices.Sort(years)
	widest := years[0] + 100 - years[len(years)-1]
	firstEarlier := math.MaxInt
	for i, year := range years[1:] {
		if year-years[i] > widest {
			widest = year - years[i]
			firstEarlier = year
		}
	}
	for i, date := range dates {
		if date.Year() >= firstEarlier {
			dates[i] = date.AddDate(-100, 0, 0)
		}
	}
}
