package data

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/series"
)

// numbered has a row for each stamp, whose value is its place.
func numbered(stamps []string) (rows []string) {
	for i, stamp := range stamps {
		rows = append(rows, fmt.Sprintf("%s,%d\n", stamp, i))
	}
	return rows
}

func stampsOf(n int, stamp func(int) string) (stamps []string) {
	for i := range n {
		stamps = append(stamps, stamp(i))
	}
	return stamps
}

// wantInOrder demands that the rows are read in the order of their values.
func wantInOrder(t *testing.T, header string, rows []string, logged ...string) {
	t.Helper()
	set, _, log, err := loadText(t, "s.csv", header+strings.Join(rows, ""), Options{Target: "x", Window: 1})
	check(t, err)
	want := make([]float32, len(rows)-1)
	for i := range want {
		want[i] = float32(i + 1)
	}
	equal(t, "targets", set.Targets.Float32s(), want...)
	wantLogged(t, log, logged...)
}

func TestSeriesSortsDistinctTimes(t *testing.T) {
	for _, stamp := range []func(int) string{
		every(0, 1, 0, time.DateOnly), every(0, 1, 0, "02/01/2006"), every(1, 0, 0, "01/02/2006"), func(i int) string { return fmt.Sprint(1900 + i) },
		// These cross the year at which two digits change their century.
		func(i int) string { return time.Date(1967, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC).Format("Jan-06") },
	} {
		rows := numbered(stampsOf(40, stamp))
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		wantInOrder(t, "time,x\n", rows, "sorted by time")
	}
	_, _, _, err := loadText(t, "s.csv", "time,x\n22:00,1\n23:00,2\n00:00,3\n01:00,4\n", Options{})
	wantInputError(t, err, "out of order")
}

func TestSeriesReadsARepeatedHourInTheFilesOrder(t *testing.T) {
	clock := func(month time.Month, step time.Duration) []string {
		return numbered(stampsOf(40, func(i int) string {
			at := time.Date(2023, month, 28, 22, 0, 0, 0, time.UTC).Add(time.Duration(i) * step)
			if time.Duration(i)*step >= 5*time.Hour {
				at = at.Add(-time.Hour)
			}
			return at.Format(time.DateTime)
		}))
	}
	for _, step := range []time.Duration{time.Hour, 15 * time.Minute} {
		rows := clock(time.October, step)
		wantInOrder(t, "time,x\n", rows, "clocks go back")
		slices.Reverse(rows)
		wantInOrder(t, "time,x\n", rows, "clocks go back", "newest row is first")
	}
	_, _, _, err := loadText(t, "s.csv", "time,x\n"+strings.Join(clock(time.July, time.Hour), ""), Options{})
	wantInputError(t, err, "row 7", "repeated")
}

func TestSeriesPassesOverRowsOfLabels(t *testing.T) {
	rows := numbered(stampsOf(20, every(0, 1, 0, "2006-01-02,7.5")))
	wantInOrder(t, "Price,Open,x\nTicker,ABCD,ABCD\nDate,,\n", rows)
}

// shops has series of 20, 30 and 40 days, whose values are 100 times their number and then the day.
func shops(header string, name func(shop int) string) string {
	for day := range 40 {
		for shop := range 3 {
			if day < 20+10*shop {
				header += fmt.Sprintf("%s,%s,%d\n", every(0, 1, 0, time.DateOnly)(day), name(shop), 100*shop+day)
			}
		}
	}
	return header
}

func TestSeveralSeriesAreCutApart(t *testing.T) {
	for header, name := range map[string]func(int) string{
		"date,shop,x\n":      func(shop int) string { return []string{"east", "north", "west"}[shop] },
		"date,store,x\n":     func(shop int) string { return fmt.Sprint(9 + shop) },
		"date,town,item,x\n": func(shop int) string { return []string{"a,p", "a,q", "b,p"}[shop] },
		"date,region,x\n":    func(shop int) string { return []string{"EU", "NA", "SA"}[shop] },
	} {
		text := shops(header, name)
		all, test, log, err := loadText(t, "s.csv", text, Options{HoldOut: true, Window: 2, Horizon: 2})
		check(t, err)
		wantLogged(t, log, "3 series", "tells the series apart")
		train, validation, err := all.Split(9, 1)
		check(t, err)
		next := []float32{2, 102, 202} // the first step of each that no part has had as a target
		for _, part := range []*Set{train, validation, test} {
			targets, windows, baseline := part.Targets.Float32s(), raw(part, 0), part.LastValues()
			for item := range part.Len() {
				shop := int(targets[2*item]) / 100
				y := next[shop]
				equal(t, "item", slices.Concat(windows[2*item:][:2], targets[2*item:][:2]), y-2, y-1, y, y+1)
				equal(t, "last value", []int{int(baseline[2*item] + 0.5)}, int(y-1))
				equal(t, "time", part.TimesOf(item)[:1], every(0, 1, 0, time.DateOnly)(int(y)%100))
				next[shop]++
			}
			next = []float32{next[0] + 1, next[1] + 1, next[2] + 1}
		}
		equal(t, "the ends", next, 20, 130, 240)
		equal(t, "the test part", []int{test.Len()}, 3+5+7)

		last, err := saved(t, all.Schema).ReadSeries(t.Context(), strings.NewReader(text), Options{})
		check(t, err)
		equal(t, "the last windows", raw(last, 0), 18, 19, 128, 129, 238, 239)
		equal(t, "a name", []string{last.SeriesOf(1)}, strings.ReplaceAll(name(1), ",", " / "))
		equal(t, "its times", last.TimesOf(1), "2019-12-01", "2019-12-02")
	}
}

func TestTheGroupCanBeNamed(t *testing.T) {
	set, _, _, err := loadText(t, "s.csv", "run,x\nb,1\nb,2\na,7\na,8\nb,3\n", Options{Group: "Run", Window: 1})
	check(t, err)
	equal(t, "targets", set.Targets.Float32s(), 2, 8, 3)
	_, _, _, err = loadText(t, "s.csv", "run,x\nb,1\n,2\n", Options{Kinds: []Kind{Series}, Group: "run"})
	wantInputError(t, err, "row 3", "belongs to no series")
	_, _, _, err = loadText(t, "s.csv", "run,x\nb,1\n", Options{Kinds: []Kind{Series}, Group: "shop"})
	wantInputError(t, err, "Options.Group", `no column "shop"`)
	// A column that happens to differ on one repeated day tells no series apart.
	rows := numbered(stampsOf(20, every(0, 1, 0, "2006-01-02,open")))
	_, _, _, err = loadText(t, "s.csv", "date,state,x\n"+strings.Join(rows, "")+"2019-11-03,shut,5\n", Options{})
	wantInputError(t, err, "row 22", "repeated", "Options.Group")
}

func TestAFoldOfASeriesTrainsOnItsPast(t *testing.T) {
	text := "t,x\n" + strings.Join(numbered(stampsOf(40, func(i int) string { return fmt.Sprint(i) })), "")
	for fold, first := range []float32{30, 20, 10} {
		train, test, _, err := loadText(t, "s.csv", text, Options{HoldOut: true, Folds: 3, Fold: fold, Window: 2})
		check(t, err)
		tested := test.Targets.Float32s()
		equal(t, "bounds", []float32{slices.Max(train.Targets.Float32s()), tested[0], slices.Max(tested)}, first-1, first, first+9)
	}
}

func TestTheCalendarGoesOn(t *testing.T) {
	date := func(year, month, day, minute int) time.Time {
		return time.Date(year, time.Month(month), day, 0, minute, 0, 0, time.UTC)
	}
	lastWeekday := func(i int) string {
		at := date(2021, 9+i, 0, 0)
		for at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
			at = at.AddDate(0, 0, -1)
		}
		return at.Format(time.DateOnly)
	}
	for want, stamp := range map[string]func(int) string{
		"2022-05 2022-06":       every(1, 0, 0, "Jan 2006"),
		"2022-05-01 2022-06-01": every(1, 0, 0, "01/02/2006"),
		"2019-12-01 2019-12-02": every(0, 1, 0, "2.1.06"),
		"2020-05-29 2020-06-05": every(0, 7, 0, "20060102"),
		"2024-02-29 2024-03-31": func(i int) string { return date(2021, 9+i, 0, 0).Format(time.DateOnly) },
		"2024-02-29 2024-03-29": lastWeekday,
		"2007-Q3 2007-Q4":       func(i int) string { return fmt.Sprintf("Q%d %d", 1+i%4, 2000+i/4) },
		"1930 1931":             func(i int) string { return fmt.Sprint(1900 + i) },
		"3 3.1":                 func(i int) string { return fmt.Sprintf("%.1f", float64(i)/10) },
		"2024-02-12 2024-02-13": func(i int) string { return date(2024, 1, 1+i+i/5*2, 0).Format(time.DateOnly) },
		"2024-01-08 09:30:00 2024-01-08 10:30:00": func(i int) string {
			return date(2024, 1, 1+i/6, 570+60*(i%6)).Format(time.DateTime)
		},
		"2019-11-02 06:00:00+01:00 2019-11-02 07:00:00+01:00": func(i int) string { return every(0, 0, 1, time.DateTime)(i) + "+01:00" },
		"": func(i int) string { return date(2024, 1, 1+i*i, 0).Format(time.DateOnly) },
	} {
		rows := numbered(stampsOf(30, stamp))
		set, _, _, err := loadText(t, "s.csv", "time,x\n"+strings.Join(rows, ""), Options{Window: 1, Horizon: 2})
		check(t, err)
		// One row shows neither the layout nor the calendar, so both come from the schema.
		last, err := saved(t, set.Schema).ReadSeries(t.Context(), strings.NewReader("time,x\n"+rows[29]), Options{})
		check(t, err)
		equal(t, rows[29], []string{strings.Join(last.TimesOf(0), " ")}, want)
	}
}

func TestTheWindowSpansASeason(t *testing.T) {
	for window, stamps := range map[int][]string{
		13: stampsOf(40, every(1, 0, 0, "2006-01")), 54: stampsOf(200, every(0, 7, 0, time.DateOnly)),
		169: stampsOf(500, every(0, 0, 1, time.DateTime)), 48: stampsOf(500, every(0, 1, 0, time.DateOnly)),
	} {
		set, _, _, err := loadText(t, "s.csv", "time,x\n"+strings.Join(numbered(stamps), ""), Options{})
		check(t, err)
		equal(t, "shape", set.Shape, window, 1)
	}
}

func TestARegularSeriesIsToldFromATable(t *testing.T) {
	for text, want := range map[string]bool{
		"x\n1\n5\n2\n": true,
		shops("date,shop,x\n", func(shop int) string { return fmt.Sprint(shop) }): true,
		"id,x\n1,5\n2,3\n3,4\n4,1\n":                                       false,
		"date,x\n2020-01-01,1\n2020-01-02,2\n2020-01-09,2\n2020-03-01,2\n": false,
	} {
		src := files.Source{File: files.File{Name: "s.csv"}.Holding([]byte(text))}
		match, err := series.Codec{}.Recognise(t.Context(), codec.NewProbe(src, codec.Options{}))
		check(t, err)
		equal(t, text[:8], []bool{match == codec.Likely}, want)
	}
}
