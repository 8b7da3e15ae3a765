package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
)

type evalCommand struct {
	trained
	Data string `help:"Its test part is measured, or else all of it. The default is the run's own test data." placeholder:"SRC"`
	readFlags
	JSON bool `help:"Print the result as JSON."`
}

func (c *evalCommand) Run(s *shell) error {
	return c.withNet(s, func(net *engine.Net, d *device.Device) error {
		test, err := c.testData(s, net.Info().Schema)
		if err != nil {
			return err
		}
		return report(s, net, d, test, time.Now(), c.JSON, "")
	})
}

func (c *evalCommand) testData(s *shell, schema data.Schema) (*data.Set, error) {
	if c.Data != "" {
		return c.loadTest(s, c.Data, schema)
	}
	src, err := readSource(c.beside(sourceFile))
	if err != nil {
		return nil, err
	}
	_, test, err := src.split(s, data.Options{Schema: &schema})
	if err != nil {
		return nil, err
	}
	sum, err := checksum(s, test)
	if err == nil && sum != src.Checksum {
		err = fault.Inputf("%s has changed since the run, so its test part may now hold training items: give test data with --data", cmp.Or(src.Test, src.Data))
	}
	return test, err
}

type result struct {
	Model      string             `json:"model"`
	Device     string             `json:"device"`
	Parameters int                `json:"parameters"`
	Steps      int                `json:"steps"`
	Seconds    float64            `json:"seconds"`
	Metrics    map[string]float64 `json:"metrics"`
	// Baseline says what the trivial answer is, and Verdict where the model does not beat it.
	Baseline string `json:"baseline,omitempty"`
	Verdict  string `json:"verdict,omitempty"`
	// Spread and Folds are those of a cross-validation, whose means are Metrics.
	Spread map[string]float64   `json:"spread,omitempty"`
	Folds  []map[string]float64 `json:"folds,omitempty"`
}

// resultFile keeps, in a run folder, the result that train printed.
const resultFile = "origo-result.json"

// report measures a net on test data, and prints the result. Unless dir is "", it also saves it there.
func report(s *shell, net *engine.Net, d *device.Device, test *data.Set, start time.Time, asJSON bool, dir string) error {
	a, err := net.Assess(s, test)
	if err != nil {
		return fmt.Errorf("testing: %w", err)
	}
	r := newResult(net.Info(), d, a, start)
	if err := r.print(s, net.Info(), a, asJSON); err != nil || dir == "" {
		return err
	}
	return r.save(filepath.Join(dir, resultFile))
}

func (r result) save(path string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'))
}

func newResult(info engine.Info, d *device.Device, a metric.Assessment, start time.Time) result {
	r := result{
		Model: info.Name, Device: d.Status().Name, Parameters: info.Parameters, Steps: info.Steps,
		Seconds: time.Since(start).Seconds(), Metrics: keyed(a), Baseline: a.Baseline, Verdict: a.Verdict(),
	}
	maps.Copy(r.Metrics, info.Findings)
	return r
}

// keyed gives the results and their baselines by their keys in JSON.
func keyed(a metric.Assessment) map[string]float64 {
	figures := map[string]float64{}
	for _, r := range a.Results {
		figures[resultKey(r.Name)] = r.Value
		if r.HasBaseline {
			figures[metric.OfBaseline+r.Name] = r.Baseline
		}
	}
	return figures
}

const ofTest = "test_"

// resultKey marks the measures of predictions against targets.
func resultKey(name string) string {
	if metric.IsOfPredictions(name) {
		return ofTest + name
	}
	return name
}

func (r result) print(s *shell, info engine.Info, a metric.Assessment, asJSON bool) error {
	if asJSON {
		if r.Verdict != "" {
			s.notef("%s", r.Verdict)
		}
		return printJSON(s, r)
	}
	s.printf("%s: %d parameters, %d steps, %.1f s on %s\n", cmp.Or(r.Model, "the model"), r.Parameters, r.Steps, r.Seconds, r.Device)
	if r.Folds != nil {
		s.printf("mean ± standard deviation over %d folds:\n", len(r.Folds))
	}
	for _, line := range r.lines(a) {
		s.printf("%s\n", line)
	}
	if len(info.Findings) > 0 {
		s.printf("%s\n", describe(info.Findings, info.Metrics, "\n"))
	}
	for _, note := range a.Notes() {
		s.printf("%s\n", note)
	}
	if r.Verdict != "" {
		s.printf("%s\n", r.Verdict)
	}
	return nil
}

// lines has one for each result, with the baselines in a column.
func (r result) lines(a metric.Assessment) []string {
	lines := make([]string, len(a.Results))
	width := 0
	for i, one := range a.Results {
		key := resultKey(one.Name)
		lines[i] = metric.Label(key) + " " + r.figure(key, one.Metric, one.Value)
		width = max(width, utf8.RuneCountInString(lines[i]))
	}
	for i, one := range a.Results {
		if one.HasBaseline {
			lines[i] = fmt.Sprintf("%-*s   baseline %s", width, lines[i], r.figure(metric.OfBaseline+one.Name, one.Metric, one.Baseline))
		}
	}
	return lines
}

func (r result) figure(key string, m metric.Metric, value float64) string {
	if spread, ok := r.Spread[key]; ok {
		return m.Format(value) + " ± " + m.Format(spread)
	}
	return m.Format(value)
}
