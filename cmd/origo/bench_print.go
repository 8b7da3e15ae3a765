package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/origo/origo/bench"
)

// rowName is a result's phase, or else its case.
func rowName(r bench.Result) string { return cmp.Or(r.Phase, r.Case, "model") }

// table sets the devices side by side.
func (c *benchCommand) table(devices []timings) string {
	heading := "case"
	switch {
	case c.Train != "":
		heading = "phase"
	case c.Predict != "":
		heading = "model"
	}
	// A model that chooses its phases may choose others on another device.
	var names []string
	width := 8
	for _, t := range devices {
		for _, name := range t.rowNames() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			width = max(width, len(name))
		}
	}
	var text strings.Builder
	cells := func(column int, ms, rate, share, allocs, speedUp string) {
		fmt.Fprintf(&text, " %11s %8s %8s %7s", ms, rate, share, allocs)
		if column > 0 {
			fmt.Fprintf(&text, " %9s", speedUp)
		}
	}
	fmt.Fprintf(&text, "%-*s", width, heading)
	for column, t := range devices {
		cells(column, t.Name+" ms", "GFLOP/s", "of peak", "allocs", "speed-up")
	}
	for _, name := range names {
		fmt.Fprintf(&text, "\n%-*s", width, name)
		for column, t := range devices {
			r := t.row(name)
			if r.MsPerStep == 0 {
				cells(column, "-", "-", "-", "-", "-")
				continue
			}
			cells(column, fmt.Sprintf("%.3f", r.MsPerStep), rate(r.GFLOPS), ratio("%.1f%%", 100*r.GFLOPS, t.peak),
				strconv.Itoa(r.AllocsPerStep), c.speedUp(r, devices[0].row(name)))
		}
	}
	return text.String() + "\n"
}

// rowNames tells apart the rows of a case that was named more than once.
func (t timings) rowNames() (names []string) {
	seen := map[string]int{}
	for _, r := range t.results {
		name := rowName(r)
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		names = append(names, name)
	}
	return names
}

// row is the result of a name, or the zero Result.
func (t timings) row(name string) bench.Result {
	if i := slices.Index(t.rowNames(), name); i >= 0 {
		return t.results[i]
	}
	return bench.Result{}
}

// speedUp compares a model's times, but a case's rates, because a GPU runs some cases at a larger size.
func (c *benchCommand) speedUp(r, first bench.Result) string {
	if c.timesModel() {
		return ratio("%.1fx", first.MsPerStep, r.MsPerStep)
	}
	return ratio("%.1fx", r.GFLOPS, first.GFLOPS)
}

// ratio is a dash if either figure is unknown.
func ratio(format string, a, b float64) string {
	if a == 0 || b == 0 {
		return "-"
	}
	return fmt.Sprintf(format, a/b)
}

func rate(gflops float64) string {
	switch {
	case gflops == 0:
		return "-"
	case gflops < 10:
		return fmt.Sprintf("%.1f", gflops)
	}
	return fmt.Sprintf("%.0f", gflops)
}

func profiles(devices []timings) string {
	var text string
	for _, t := range devices {
		for _, r := range t.results {
			if r.Profile != nil {
				text += "\n" + profileTable(r)
			}
		}
	}
	return text
}

// leastShownShare is the share under which ops are summed in one row. JSON has them all.
const leastShownShare = 0.002

func profileTable(r bench.Result) string {
	var shown []bench.Op
	rest := bench.Op{Kind: "others"}
	total := 0.0
	for _, op := range r.Profile {
		total += op.MsPerStep
		if op.Share >= leastShownShare {
			shown = append(shown, op)
			continue
		}
		rest.Count += op.Count
		rest.MsPerStep += op.MsPerStep
		rest.Share += op.Share
	}
	if rest.Count > 0 {
		shown = append(shown, rest)
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	row := func(ms, share, rate, count string, words ...string) {
		_, _ = fmt.Fprintf(columns, "%9s %6s %8s %6s\t%s\n", ms, share, rate, count, strings.Join(words, "\t"))
	}
	row("ms", "share", "GFLOP/s", "count", "op", "shapes", "fused", "variables")
	for _, op := range shown {
		row(fmt.Sprintf("%.3f", op.MsPerStep), fmt.Sprintf("%.1f%%", 100*op.Share), rate(op.GFLOPS), fmt.Sprintf("%.6g", math.Round(100*op.Count)/100),
			op.Kind, op.Shapes, firstFew(op.Fused, 5, " "), escaped(firstFew(op.Variables, 2, ", "), ""))
	}
	_ = columns.Flush() // a Builder cannot fail
	text := fmt.Sprintf("%s on %s: its ops, timed one by one, add up to %.3f ms\n", rowName(r), r.Device, total)
	for line := range strings.Lines(table.String()) {
		text += strings.TrimRight(line, " \n") + "\n"
	}
	return text
}

// firstFew joins at most so many names, and counts the rest.
func firstFew(names []string, most int, separator string) string {
	if len(names) <= most {
		return strings.Join(names, separator)
	}
	return fmt.Sprintf("%s +%d", strings.Join(names[:most], separator), len(names)-most)
}
