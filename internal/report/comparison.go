package report

import (
	"bytes"
	_ "embed"
	"html/template"
)

// Comparison is a chart that stands alone: a row for each case, with a dot for each entrant.
type Comparison struct {
	Title    string
	Cases    []string
	Entrants []Entrant
}

// Entrant has a positive value for each case of a [Comparison].
type Entrant struct {
	Name   string
	Values []float64
	// Limit, if set, is marked by a dashed line.
	Limit float64
}

var (
	//go:embed comparison.svg
	comparisonLayout string

	comparisonTemplate = template.Must(template.New("comparison").Funcs(template.FuncMap{"number": number}).Parse(comparisonLayout))
)

// SVG draws the chart.
func (c Comparison) SVG() ([]byte, error) {
	var svg bytes.Buffer
	err := comparisonTemplate.Execute(&svg, comparisonSheet{c, c.scale()})
	return svg.Bytes(), err
}

// scale starts at zero, unless the values lie so far apart that it is logarithmic.
func (c Comparison) scale() axis {
	var values []float64
	for _, e := range c.Entrants {
		values = append(values, e.Values...)
		if e.Limit > 0 {
			values = append(values, e.Limit)
		}
	}
	if a := metricAxis(values, ""); a.logarithmic {
		return a
	}
	return linearAxis(append(values, 0), "")
}

// comparisonSheet places the parts of a chart, in pixels from its top.
type comparisonSheet struct {
	Comparison
	X axis
}

const linePitch = 18

func (comparisonSheet) Legend(entrant int) int { return 54 + entrant*linePitch }

func (s comparisonSheet) Row(i int) int {
	return s.Legend(len(s.Entrants)) + i*(len(s.Entrants)+1)*linePitch
}

func (s comparisonSheet) Dot(row, entrant int) int { return s.Row(row) + (entrant+1)*linePitch }

func (s comparisonSheet) Bottom() int { return s.Row(len(s.Cases)) }

func (s comparisonSheet) Height() int { return s.Bottom() + 2*linePitch }

func (comparisonSheet) Colour(entrant int) string {
	colours := []string{"#2f6fde", "#d9660f", "#19804a", "#cc3340"}
	return colours[entrant%len(colours)]
}
