package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/fault"
	charts "github.com/origo/origo/internal/report"
)

type benchCommand struct {
	Cases   []string `arg:"" name:"case" optional:"" help:"gemm, rbm-cd1, rbm-cd25, mlp, lenet, alexnet, resnet20, lstm or gpt; by default all. attention times that part of gpt alone."`
	Train   string   `help:"Time a training step of each of this model's phases instead: a name that origo models lists, auto, a TOML file or an .onnx file." placeholder:"MODEL" predictor:"trainable"`
	Predict string   `help:"Time this model's predictions instead: a run folder, a saved model or an .onnx file." placeholder:"MODEL"`
	Inputs  string   `help:"The inputs for --predict, by name; by default zeros, for one item or --batch of them." placeholder:"IN.npz"`
	Profile bool     `help:"Also show where a step's time goes, op by op."`
	deviceFlags
	Time  time.Duration `help:"How long to time each case or phase." default:"2s"`
	Batch int           `help:"Batch size, or the rows of gemm; by default each case's or phase's own." placeholder:"N"`
	Odd   bool          `help:"Use odd widths, image sides and class counts in the cases."`
	Chart string        `help:"Also draw the cases' rates in this SVG file." placeholder:"FILE"`
	JSON  bool          `help:"Print a line of JSON for each case or phase, and device."`

	Setup setupFlags `embed:"" group:"With --train, as for origo train:"`
}

// timings are one device's results.
type timings struct {
	device.Status
	peak    float64 // GFLOP/s, or 0 if unknown
	results []bench.Result
}

// A benchmark times something on a device.
type benchmark func(*device.Device) ([]bench.Result, error)

func (c *benchCommand) Run(s *shell, parsed *kong.Context) error {
	if err := c.checkFlags(parsed); err != nil {
		return err
	}
	return c.asRank(s, c.run)
}

func (c *benchCommand) timesModel() bool { return c.Train != "" || c.Predict != "" }

// checkFlags refuses a flag that would have no effect.
func (c *benchCommand) checkFlags(parsed *kong.Context) error {
	for _, given := range parsed.Path {
		switch flag := given.Flag; {
		case flag == nil:
		case flag.Group != nil && c.Train == "":
			return fault.Inputf("--%s is for --train, so name a model with that", flag.Name)
		case flag.Name == "train" && c.Train == "", flag.Name == "predict" && c.Predict == "":
			return fault.Inputf("--%s needs a model, and is empty", flag.Name)
		}
	}
	switch {
	case c.Train != "" && c.Predict != "":
		return fault.Inputf("give --train or --predict, not both")
	case c.Inputs != "" && c.Predict == "":
		return fault.Inputf("--inputs is for --predict, so name a model with that")
	case c.Inputs != "" && c.Batch != 0:
		return fault.Inputf("give --inputs or --batch, not both")
	case c.timesModel() && (len(c.Cases) > 0 || c.Odd || c.Chart != ""):
		return fault.Inputf("timing a model takes no case, --odd or --chart")
	case c.Chart == "":
		return nil
	case !strings.EqualFold(filepath.Ext(c.Chart), ".svg"):
		return fault.Inputf("--chart writes SVG, and %q does not end in .svg", c.Chart)
	}
	return checkDestination("--chart", c.Chart, chartOutput)
}

func (c *benchCommand) run(s *shell) error {
	benchmarks, err := c.benchmarks(s)
	if err != nil {
		return err
	}
	var devices []timings
	err = c.withEach(s, func(d *device.Device) error {
		t, err := c.measure(s, d, benchmarks)
		if err == nil {
			devices = append(devices, t)
		}
		return err
	})
	if len(devices) > 0 && !c.JSON {
		s.printf("%s", escaped(c.table(devices)+profiles(devices), "\n"))
	}
	if len(devices) > 0 && c.Chart != "" && c.leads() {
		err = errors.Join(err, c.draw(devices))
	}
	return err
}

func (c *benchCommand) benchmarks(s *shell) ([]benchmark, error) {
	opts := bench.Options{Duration: c.Time, Profile: c.Profile}
	switch {
	case c.Train != "":
		b, err := c.training(s, opts)
		return []benchmark{b}, err
	case c.Predict != "":
		opts.Batch = c.Batch
		return []benchmark{c.prediction(s, opts)}, nil
	case len(c.Cases) == 0:
		c.Cases = bench.Cases()
	}
	opts.Batch = c.Batch
	opts.Odd = c.Odd
	var all []benchmark
	for _, name := range c.Cases {
		all = append(all, func(d *device.Device) ([]bench.Result, error) {
			r, err := bench.Run(s, d, name, opts)
			return []bench.Result{r}, err
		})
	}
	return all, nil
}

// training reads the data and builds the model as origo train does, once for all devices.
func (c *benchCommand) training(s *shell, opts bench.Options) (benchmark, error) {
	train := trainCommand{Model: c.Train, setupFlags: c.Setup}
	if c.Batch != 0 {
		train.Batch = strconv.Itoa(c.Batch)
	}
	j, err := train.prepare(s, 0)
	if err != nil && isFolder(c.Train) {
		err = fmt.Errorf("%w\nfor the run in %s, give the model and the flags that it was trained with", err, c.Train)
	}
	if err != nil {
		return nil, err
	}
	return func(d *device.Device) ([]bench.Result, error) {
		return bench.Train(s, d, j.model, j.train, j.opts, opts)
	}, nil
}

func (c *benchCommand) prediction(s *shell, opts bench.Options) benchmark {
	return func(d *device.Device) ([]bench.Result, error) {
		net, err := loadAny(d, c.Predict)
		if err != nil {
			return nil, err
		}
		defer net.Close()
		var inputs data.Fields
		if c.Inputs != "" {
			inputs, err = readRawInputs(s, net, c.Inputs)
		}
		if err != nil {
			return nil, err
		}
		r, err := bench.Predict(s, d, net, inputs, opts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Predict, err)
		}
		return []bench.Result{r}, nil
	}
}

func (c *benchCommand) measure(s *shell, d *device.Device, benchmarks []benchmark) (timings, error) {
	t := timings{Status: d.Status(), peak: d.Peak() * float64(c.team.Size())}
	s.notef("%s", t.summary())
	for _, run := range benchmarks {
		results, err := run(d)
		if err == nil && c.JSON {
			err = t.printJSON(s, results)
		}
		if err != nil {
			return timings{}, err
		}
		t.results = append(t.results, results...)
	}
	return t, nil
}

func (t timings) printJSON(s *shell, results []bench.Result) error {
	for _, r := range results {
		err := printJSON(s, struct {
			bench.Result
			Precision string  `json:"precision"`
			Peak      float64 `json:"peak_gflops,omitzero"`
		}{r, t.Precision, t.peak})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t timings) summary() string {
	text := fmt.Sprintf("%s: %s, %s", t.Name, t.Description, t.Precision)
	if t.peak > 0 {
		text += fmt.Sprintf(", peak %.0f GFLOP/s", t.peak)
	}
	return text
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
