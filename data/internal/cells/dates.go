package cells

import (
	"math"
	"slices"
	"strings"
	"time"
)

// A Cycle is something that a date tells besides its position on the time line.
type Cycle struct {
	Name     string
	Features int
	// Of is the date's position in the cycle, by its wall clock.
	Of func(time.Time) int
	// Encode sets features that start as zeros.
	Encode func(features []float32, t time.Time)
}

// Cycles are all that there are.
var Cycles = []Cycle{
	{Name: "month", Features: 2, Of: func(t time.Time) int { return int(t.Month()) }, Encode: encodeSeason},
	oneHotCycle("weekday", 7, func(t time.Time) int { return int(t.Weekday()) }),
	oneHotCycle("hour", 24, time.Time.Hour),
}

func oneHotCycle(name string, length int, of func(time.Time) int) Cycle {
	return Cycle{Name: name, Features: length, Of: of, Encode: func(features []float32, t time.Time) { features[of(t)] = 1 }}
}

// encodeSeason puts the year on a circle, where December is next to January.
func encodeSeason(features []float32, t time.Time) {
	sin, cos := math.Sincos(2 * math.Pi * float64(t.YearDay()-1) / 365.25)
	features[0] = float32(sin)
	features[1] = float32(cos)
}

// CycleNamed returns the zero Cycle for an unknown name.
func CycleNamed(name string) Cycle {
	i := slices.IndexFunc(Cycles, func(c Cycle) bool { return c.Name == name })
	if i < 0 {
		return Cycle{}
	}
	return Cycles[i]
}

// IsNoCycle reports whether a name is unknown.
func IsNoCycle(name string) bool { return CycleNamed(name).Features == 0 }

// ReadDate reads a cell of a column that has a layout. It also takes a date that is
// written in another way, if that way leaves no doubt of the order of its parts.
func ReadDate(cell, layout string) (time.Time, bool) {
	t, ok := ParseDate(cell, layout)
	if ok || layout == "" || IsNumber(cell) {
		return t, ok
	}
	readings, _ := ReadDates([]string{cell})
	for _, r := range readings {
		if strings.HasPrefix(r.Layout, "2006") || strings.Contains(r.Layout, "2006") && strings.Contains(r.Layout, "Jan") {
			return r.Times[0], true
		}
	}
	return t, false
}

// SpellDate writes seconds since 1970 to the nearest minute, or with no hours to the nearest day.
func SpellDate(seconds float64, layout string, hasHours bool) string {
	t := time.Unix(int64(seconds), 0).UTC()
	switch {
	case layout == "":
		return t.Round(time.Minute).Format("15:04")
	case hasHours:
		return t.Round(time.Minute).Format("2006-01-02 15:04")
	}
	return t.Round(24 * time.Hour).Format(time.DateOnly)
}
