package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/engine/metric"
)

// ResultsOf lists metrics in order of name. Those with the prefix "validation_"
// belong to that set, and the rest to the given one.
func ResultsOf(set string, metrics map[string]float64, table metric.Table) (results []Result) {
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		result := Result{set, metric.Result{Metric: table.Of(name), Name: name, Value: metrics[name]}}
		if bare, ok := strings.CutPrefix(name, metric.OfValidation); ok {
			result.Set = "validation"
			result.Name = bare
		}
		results = append(results, result)
	}
	return results
}

// curves has a chart for each metric of each phase, with a line for each set.
func curves(phases []Phase, table metric.Table) (charts []chart) {
	for _, phase := range phases {
		lines := map[string]map[string][]point{}
		for i, metrics := range phase.History {
			for _, r := range ResultsOf("training", metrics, table) {
				if !isFinite(r.Value) {
					continue
				}
				if lines[r.Name] == nil {
					lines[r.Name] = map[string][]point{}
				}
				lines[r.Name][r.Set] = append(lines[r.Name][r.Set], point{X: float64(i + 1), Y: r.Value})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(lines)) {
			c := curve(name, table.Of(name), lines[name])
			c.X, c.BestEpoch = epochAxis(len(phase.History)), float64(phase.BestEpoch)
			if len(phases) > 1 {
				c.Title = phase.Name + ": " + c.Title
			}
			charts = append(charts, c)
		}
	}
	return charts
}

// maxDots is the longest line whose every point is marked.
const maxDots = 40

func curve(name string, m metric.Metric, lines map[string][]point) chart {
	c := chart{Title: metric.Title(name)}
	scale, unit := 1., ""
	if m.Unit == metric.Fraction {
		scale, unit = 100, "%"
	}
	var values []float64
	for _, set := range slices.Sorted(maps.Keys(lines)) {
		s := series{Set: set}
		for _, p := range lines[set] {
			value := m.Format(p.Y)
			s.Legend = set + " " + value
			s.Line = append(s.Line, point{p.X, scale * p.Y, fmt.Sprintf("epoch %.0f: %s", p.X, value)})
			values = append(values, scale*p.Y)
		}
		s.Dots = s.Line
		if len(s.Line) > maxDots {
			s.Dots = s.Line[len(s.Line)-1:]
		}
		c.Series = append(c.Series, s)
	}
	c.Y = metricAxis(values, unit)
	return c
}
