package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
)

// display shows training: on a terminal a bar for each phase, and elsewhere a
// line for each epoch and a sign of life between them.
type display struct {
	shell    *shell
	terminal bool
	interval time.Duration
	shown    time.Time
	bar      *progressbar.ProgressBar
	start    int // the step at which the bar began
	// table describes the model's own metrics.
	table metric.Table
}

func newDisplay(s *shell) *display {
	d := &display{shell: s, interval: 30 * time.Second, shown: time.Now()}
	if file, ok := s.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		d.terminal = true
		d.interval = 100 * time.Millisecond
	}
	return d
}

func (d *display) update(p engine.Progress) {
	if p.Metrics == nil && time.Since(d.shown) < d.interval {
		return
	}
	d.shown = time.Now()
	place := fmt.Sprintf("%s %d/%d", p.Phase, p.Epoch, p.Epochs)
	switch {
	case p.Metrics != nil && (!d.terminal || p.Step == p.Steps):
		d.clear()
		d.shell.notef("%s  %s", place, describe(p.Metrics, d.table, "  "))
	case !d.terminal:
		d.shell.notef("%s  step %d of %d%s", place, p.Step, p.Steps, d.figure(p))
	default:
		d.draw(place, p)
	}
}

// draw ignores errors: a terminal that has gone is no reason to stop training.
func (d *display) draw(place string, p engine.Progress) {
	if d.bar == nil {
		d.start = p.Step
		d.bar = progressbar.NewOptions((p.Steps-p.Step)*p.Batch,
			progressbar.OptionSetWriter(d.shell.stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionShowIts(), progressbar.OptionSetItsString("items"), progressbar.OptionSetPredictTime(true))
	}
	d.bar.Describe(place + d.figure(p))
	_ = d.bar.Set((p.Step - d.start) * p.Batch)
}

// figure is the running mean, after two spaces.
func (d *display) figure(p engine.Progress) string {
	name := p.Running.Name
	if name == "" {
		return ""
	}
	return fmt.Sprintf("  %s %s", name[strings.LastIndex(name, "_")+1:], d.table.Of(name).Format(p.Running.Mean))
}

func (d *display) clear() {
	if d.bar != nil {
		_ = d.bar.Clear()
		d.bar = nil
	}
}

func describe(metrics map[string]float64, table metric.Table, separator string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		parts = append(parts, metric.Label(name)+" "+table.Of(name).Format(metrics[name]))
	}
	return strings.Join(parts, separator)
}
