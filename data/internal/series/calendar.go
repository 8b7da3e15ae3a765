package series

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/origo/origo/data/internal/codec"
)

const (
	secondsADay = 24 * 60 * 60
	// maxSeason is a day of five-minute steps.
	maxSeason = 288
	// minRegular is the share of times that a calendar must foretell. Holidays and gaps are the rest.
	minRegular = 0.7
)

type calendar codec.Calendar

func (c calendar) isZero() bool { return c.Step == 0 && c.Months == 0 }

func (c calendar) isDamaged() bool {
	return c.Step < 0 || c.Months < 0 || c.Months > 0 && (c.Day < 1 || c.Day > 31) || len(c.Closed) >= 7
}

// fitCalendar takes the rule that foretells the most times, the plainest in a tie.
func (t *table) fitCalendar() codec.Calendar {
	steps := stepsOf(t.series...)
	if len(t.timeline.Columns) == 0 || len(steps) == 0 {
		return codec.Calendar{}
	}
	candidates := []calendar{{Step: meanStep(steps)}}
	if !isNumbers(t.timeline) {
		candidates = t.calendarsOfDates(median(steps))
	}
	var best calendar
	most := int(math.Ceil(minRegular*float64(len(steps)))) - 1
	for _, c := range candidates {
		hits := t.countForetold(c)
		if hits > most {
			best = c
			most = hits
		}
	}
	return codec.Calendar(best)
}

// meanStep averages the usual steps, since numbers such as 1749.083 are rounded.
func meanStep(steps []float64) float64 {
	usual := median(steps)
	sum := 0.0
	count := 0
	for _, step := range steps {
		if math.Abs(step/usual-1) < 0.25 {
			sum += step
			count++
		}
	}
	return sum / float64(count)
}

func (t *table) calendarsOfDates(step float64) []calendar {
	var days, clocks []float64
	closed := []time.Weekday{time.Sunday, time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday}
	for _, s := range t.series {
		for _, r := range s.rows {
			days = append(days, float64(r.date.Day()))
			clocks = append(clocks, timeOfDay(r.date))
			closed = slices.DeleteFunc(closed, func(day time.Weekday) bool { return day == r.date.Weekday() })
		}
	}
	// A Unix time in a float64 resolves less than a microsecond.
	step = max(1, math.Round(step*1e6)) / 1e6
	switch {
	case step >= 27*secondsADay:
		months := int(math.Round(step / secondsAMonth))
		weekend := []time.Weekday{time.Sunday, time.Saturday}
		return []calendar{
			{Months: months, Day: 31}, {Months: months, Day: int(median(days))}, {Step: step},
			{Months: months, Day: 31, Closed: weekend}, {Months: months, Day: int(slices.Min(days)), Closed: weekend},
		}
	case step > secondsADay:
		return []calendar{{Step: step}}
	}
	opens := slices.Min(clocks)
	closes := slices.Max(clocks)
	return []calendar{{Step: step}, {Step: step, Closed: closed}, {Step: step, Closed: closed, Opens: opens, Closes: closes}}
}

func (t *table) countForetold(c calendar) (hits int) {
	for _, s := range t.series {
		for i, r := range s.rows[1:] {
			next := c.next(s.rows[i].moment, isNumbers(t.timeline))
			miss := next.at - r.at
			step := c.Step
			if !isNumbers(t.timeline) {
				miss = next.date.Sub(r.date).Seconds()
				step = secondsADay
			}
			// A clock may be a little late, or have changed its offset.
			if math.Abs(miss) < 0.25*min(step, r.at-s.rows[i].at) {
				hits++
			}
		}
	}
	return hits
}

// next is the time that follows another.
func (c calendar) next(m moment, isNumber bool) moment {
	if isNumber {
		return moment{at: m.at + c.Step}
	}
	if c.Months > 0 {
		return moment{date: c.nextMonth(m.date)}
	}
	date := m.date.Add(duration(c.Step))
	if c.Opens < c.Closes && timeOfDay(m.date)+c.Step > c.Closes+c.Step/4 {
		date = m.date.AddDate(0, 0, 1).Add(duration(c.Opens - timeOfDay(m.date)))
	}
	return moment{date: c.openDay(date, 1)}
}

func (c calendar) nextMonth(date time.Time) time.Time {
	first := date.AddDate(0, 0, 1-date.Day()).AddDate(0, c.Months, 0)
	last := first.AddDate(0, 1, -1)
	if c.Day >= last.Day() {
		return c.openDay(last, -1)
	}
	return c.openDay(first.AddDate(0, 0, c.Day-1), 1)
}

// openDay moves a date by some days at a time, until it is on one that has rows.
func (c calendar) openDay(date time.Time, days int) time.Time {
	for slices.Contains(c.Closed, date.Weekday()) {
		date = date.AddDate(0, 0, days)
	}
	return date
}

// seasons are the steps in a day, a week and a year, where those are few enough for a window.
func (c calendar) seasons() (steps []int) {
	if c.Months > 0 {
		return []int{12 / c.Months}
	}
	if c.Step == 0 {
		return nil
	}
	perDay := secondsADay / c.Step
	if c.Opens < c.Closes {
		perDay = (c.Closes-c.Opens)/c.Step + 1
	}
	perWeek := perDay * float64(7-len(c.Closed))
	for _, season := range []float64{perDay, perWeek, 365.2425 * secondsADay / c.Step} {
		if season <= maxSeason {
			steps = append(steps, int(math.Ceil(season)))
		}
	}
	return steps
}

// format writes a time as ISO 8601 does, and no finer than the file did.
func format(line codec.Timeline, m moment) string {
	_, offset := m.date.Zone()
	c := calendar(line.Calendar)
	switch {
	case isNumbers(line):
		// The digits that are kept leave out what a sum of steps has gathered by rounding.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(m.at, 'g', 14, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	case line.Layout == quarterLayout:
		return m.date.Format("2006-Q") + strconv.Itoa(int(m.date.Month()+2)/3)
	case line.Layout == "":
		return m.date.Format("15:04:05.999999")
	case !hasDays(line.Layout):
		return m.date.Format("2006-01")
	case timeOfDay(m.date) == 0 && (c.Step == 0 || c.Step >= secondsADay):
		return m.date.Format(time.DateOnly)
	case offset == 0:
		return m.date.Format(time.DateTime + ".999999")
	}
	return m.date.Format(time.DateTime + ".999999Z07:00")
}

// timeOfDay is in seconds.
func timeOfDay(date time.Time) float64 {
	hour, minute, second := date.Clock()
	return float64(3600*hour+60*minute+second) + float64(date.Nanosecond())/1e9
}

func monthNumber(date time.Time) int { return 12*date.Year() + int(date.Month()) }

func duration(seconds float64) time.Duration { return time.Duration(math.Round(seconds * 1e9)) }
