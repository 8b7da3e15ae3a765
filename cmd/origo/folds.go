package main

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
)

const foldsFile = "folds.json"

// crossValidate saves a model of all the data, and estimates how well it does by
// training one more for each fold. The saved one goes first, so that a fault of the
// run folder shows at once.
func (c *trainCommand) crossValidate(s *shell) error {
	whole, j, err := c.prepareWhole(s)
	if err != nil {
		return err
	}
	return c.withChosen(s, func(d *device.Device) error {
		start := time.Now()
		net, err := whole.fit(s, d, &j)
		if err != nil {
			return err
		}
		info := net.Info()
		net.Close()
		folds := make([]metric.Assessment, c.Folds)
		for fold := range folds {
			folds[fold], err = c.assessFold(s, d, fold)
			if err != nil {
				return fmt.Errorf("fold %d of %d: %w", fold+1, c.Folds, err)
			}
		}
		if !c.leads() {
			return nil
		}
		return c.reportFolds(s, info, d, folds, start, j.opts.Dir)
	})
}

// prepareWhole gives the command and the job that hold out no test part, unless folds make no sense.
func (c *trainCommand) prepareWhole(s *shell) (whole trainCommand, j job, err error) {
	switch {
	case c.Folds < 2:
		return whole, j, fault.Inputf("--folds is %d, and must be at least 2", c.Folds)
	case c.Test != "":
		return whole, j, fault.Inputf("--folds tests on each part of --data in turn: leave out --test, and give that data to origo eval afterwards")
	}
	whole = *c
	whole.Folds = 0
	whole.whole = true
	j, err = whole.prepare(s, 0)
	switch {
	case err != nil:
		return whole, j, err
	case j.opts.Test != nil:
		return whole, j, fault.Inputf("the data has a test part of its own: leave out --folds, or name only the training part")
	}
	// What was chosen for the whole data holds for every fold.
	c.Model = whole.Model
	c.As = j.train.Kind
	// Too many folds show before any training. The last has the least to train on.
	_, err = c.prepareFold(s, c.Folds-1)
	return whole, j, err
}

// prepareFold is silent, since the whole data has been described. A fold has no run folder.
func (c *trainCommand) prepareFold(s *shell, fold int) (job, error) {
	inMemory := *c
	inMemory.Out = ""
	inMemory.Resume = false
	return inMemory.prepare(&shell{Context: s.Context, stdout: io.Discard, stderr: io.Discard}, fold)
}

func (c *trainCommand) assessFold(s *shell, d *device.Device, fold int) (a metric.Assessment, err error) {
	j, err := c.prepareFold(s, fold)
	if err != nil {
		return a, err
	}
	display := newDisplay(s)
	display.table = j.model.Metrics
	j.opts.Progress = func(p engine.Progress) {
		// A sign of life will do, where a line for each epoch would bury the results.
		p.Phase = fmt.Sprintf("fold %d/%d: %s", fold+1, c.Folds, p.Phase)
		p.Metrics = nil
		display.update(p)
	}
	net, err := engine.Train(s, d, j.model, j.train, j.opts)
	display.clear()
	if err != nil {
		return a, err
	}
	defer net.Close()
	a, err = net.Assess(s, j.opts.Test)
	if err == nil && len(a.Results) > 0 {
		s.notef("fold %d/%d  %s", fold+1, c.Folds, result{}.lines(metric.Assessment{Results: a.Results[:1]})[0])
	}
	return a, err
}

func (c *trainCommand) reportFolds(s *shell, info engine.Info, d *device.Device, folds []metric.Assessment, start time.Time, dir string) error {
	mean, spread := overFolds(folds, info.Metrics)
	r := newResult(info, d, mean, start)
	r.Spread = keyed(spread)
	for _, fold := range folds {
		r.Folds = append(r.Folds, keyed(fold))
	}
	if err := r.save(filepath.Join(dir, foldsFile)); err != nil {
		return err
	}
	return r.print(s, info, mean, c.JSON)
}

// overFolds gives the mean and the sample standard deviation of each figure that at
// least two folds have. One with a single class has no AUC, for example.
func overFolds(folds []metric.Assessment, table metric.Table) (mean, spread metric.Assessment) {
	mean = folds[0]
	values := map[string][]float64{}
	for _, fold := range folds {
		for _, r := range fold.Results {
			values[r.Name] = append(values[r.Name], r.Value)
			if r.HasBaseline {
				values[metric.OfBaseline+r.Name] = append(values[metric.OfBaseline+r.Name], r.Baseline)
			}
		}
		if fold.Baseline != folds[0].Baseline {
			mean.Baseline = "the commonest class of each fold's training data"
		}
		if fold.Scope != folds[0].Scope {
			mean.Scope = "those of the rarer class of each fold's training data"
		}
	}
	means := map[string]float64{}
	deviations := map[string]float64{}
	for name, all := range values {
		if len(all) > 1 {
			means[name], deviations[name] = stat.MeanStdDev(all, nil)
		}
	}
	mean.Results = table.Results(means)
	spread.Results = table.Results(deviations)
	return mean, spread
}
