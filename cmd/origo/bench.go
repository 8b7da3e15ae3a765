package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/fault"
	charts "github.com/origo/origo/internal/report"
)

type benchCommand struct {
	Cases   []string `arg:"" name:"case" optional:"" help:"gemm, rbm-cd1, rbm-cd25, mlp, lenet, alexnet, resnet20, lstm or gpt; by default all. attention times that part of gpt alone."`
	Predict string   `help:"Time this model's predictions instead: a run folder, a saved model or an .onnx file." placeholder:"MODEL"`
	Inputs  string   `help:"The inputs for --predict, by name; by default one item of zeros." placeholder:"IN.npz"`
	deviceFlags
	Time  time.Duration `help:"How long to time each case." default:"2s"`
	Batch int           `help:"Batch size, or the rows of gemm; by default each case's own." placeholder:"N"`
	Odd   bool          `help:"Use odd widths, image sides and class counts."`
	Chart string        `help:"Also draw the rates in this SVG file." placeholder:"FILE"`
	JSON  bool          `help:"Print a line of JSON for each case and device."`
}

// timings are one device's results, in the order of the cases.
type timings struct {
	device.Status
	peak    float64 // GFLOP/s, or 0 if unknown
	results []bench.Result
}

func (c *benchCommand) Run(s *shell) error { return c.asRank(s, c.run) }

func (c *benchCommand) run(s *shell) error {
	if c.Predict != "" || c.Inputs != "" {
		return c.timePrediction(s)
	}
	if c.Chart != "" {
		if !strings.EqualFold(filepath.Ext(c.Chart), ".svg") {
			return fault.Inputf("--chart writes SVG, and %q does not end in .svg", c.Chart)
		}
		if err := checkDestination("--chart", c.Chart, chartOutput); err != nil {
			return err
		}
	}
	if len(c.Cases) == 0 {
		c.Cases = bench.Cases()
	}
	var devices []timings
	err := c.withEach(s, func(d *device.Device) error {
		t, err := c.measure(s, d)
		if err == nil {
			devices = append(devices, t)
		}
		return err
	})
	if len(devices) > 0 && !c.JSON {
		s.printf("%s", c.table(devices))
	}
	if len(devices) > 0 && c.Chart != "" && c.leads() {
		err = errors.Join(err, c.draw(devices))
	}
	return err
}

func (c *benchCommand) measure(s *shell, d *device.Device) (timings, error) {
	t := timings{Status: d.Status(), peak: d.Peak() * float64(c.team.Size())}
	s.notef("%s", t.summary())
	for _, name := range c.Cases {
		r, err := bench.Run(s, d, name, bench.Options{Duration: c.Time, Batch: c.Batch, Odd: c.Odd})
		if err == nil && c.JSON {
			err = printJSON(s, struct {
				bench.Result
				Precision string  `json:"precision"`
				Peak      float64 `json:"peak_gflops,omitzero"`
			}{r, t.Precision, t.peak})
		}
		if err != nil {
			return timings{}, err
		}
		t.results = append(t.results, r)
	}
	return t, nil
}

func (t timings) summary() string {
	text := fmt.Sprintf("%s: %s, %s", t.Name, t.Description, t.Precision)
	if t.peak > 0 {
		text += fmt.Sprintf(", peak %.0f GFLOP/s", t.peak)
	}
	return text
}

// table sets the devices side by side. A speed-up is over the first, and compares
// rates, because a GPU runs some cases at a larger size.
func (c *benchCommand) table(devices []timings) string {
	var text strings.Builder
	cells := func(column int, ms, rate, share, allocs, speedUp string) {
		fmt.Fprintf(&text, "%12s %8s %8s %7s", ms, rate, share, allocs)
		if column > 0 {
			fmt.Fprintf(&text, " %9s", speedUp)
		}
	}
	fmt.Fprintf(&text, "%-8s", "case")
	for column, t := range devices {
		cells(column, t.Name+" ms", "GFLOP/s", "of peak", "allocs", "speed-up")
	}
	for row, name := range c.Cases {
		fmt.Fprintf(&text, "\n%-8s", name)
		for column, t := range devices {
			r := t.results[row]
			share := "-"
			if t.peak > 0 {
				share = fmt.Sprintf("%.1f%%", 100*r.GFLOPS/t.peak)
			}
			cells(column, fmt.Sprintf("%.3f", r.MsPerStep), fmt.Sprintf("%.0f", r.GFLOPS), share,
				fmt.Sprint(r.AllocsPerStep), fmt.Sprintf("%.1fx", r.GFLOPS/devices[0].results[row].GFLOPS))
		}
	}
	return text.String() + "\n"
}

func (c *benchCommand) draw(devices []timings) error {
	chart := charts.Comparison{Title: "GFLOP/s of a step; a dashed line is a device's peak", Cases: c.Cases}
	for _, t := range devices {
		entrant := charts.Entrant{Name: t.summary(), Limit: t.peak}
		for _, r := range t.results {
			entrant.Values = append(entrant.Values, r.GFLOPS)
		}
		chart.Entrants = append(chart.Entrants, entrant)
	}
	svg, err := chart.SVG()
	if err != nil {
		return err
	}
	return writeFile(c.Chart, svg)
}
