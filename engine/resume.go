package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/runfolder"
)

// openRun opens the run folder, if there is one. It gives every rank the contents of any checkpoint in it.
func (t *trainer) openRun() (contents []byte, err error) {
	if t.opts.Dir != "" && t.leads() {
		contents, err = t.openFolder()
	}
	if t.anyRank(err != nil) {
		return nil, cmp.Or(err, errors.New("rank 0 cannot use the run folder"))
	}
	if !t.anyRank(contents != nil) {
		return nil, nil
	}
	return t.fromLeader(contents), nil
}

func (t *trainer) openFolder() (checkpoint []byte, err error) {
	t.folder, err = runfolder.Dir(t.opts.Dir).Open(t.opts.Resume)
	if err != nil || !t.folder.Has(runfolder.Checkpoint) {
		return nil, err
	}
	checkpoint, err = os.ReadFile(t.folder.Path(runfolder.Checkpoint))
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	return checkpoint, nil
}

// restore carries on from the contents of a checkpoint.
func (t *trainer) restore(ctx context.Context, contents []byte) error {
	h, tensors, err := readCheckpoint(runfolder.Dir(t.opts.Dir).Path(runfolder.Checkpoint), func(string) ([]byte, error) { return contents, nil })
	if err != nil {
		return err
	}
	goesPastEnd, err := t.extend(h.Run)
	if err != nil {
		return err
	}
	if key := difference(h.Run.Recipe, t.Recipe); key != "" {
		return fault.Inputf("%s was %q and is now %q", key, h.Run.Recipe[key], t.Recipe[key])
	}
	// A network that grows may by now have other variables than it started with.
	t.net.store.drop(func(name string) bool {
		return t.model.pauses() && !slices.Equal(t.net.store.variables[name].Shape, tensors[name].Shape)
	})
	if err := t.net.store.load(tensors); err != nil {
		return fault.Inputf("the network has changed: %w", err)
	}
	h.Run.Recipe = t.Recipe
	t.Run = *h.Run
	t.net.header.Steps = h.Steps
	t.net.header.Findings = h.Findings
	t.net.header.Interval = h.Interval
	if goesPastEnd {
		if err := t.reopenEpoch(); err != nil {
			return err
		}
	}
	if err := t.describe(ctx); err != nil {
		return err
	}
	for _, name := range t.net.header.predict().Variables() {
		if _, ok := tensors[name]; !ok {
			return fault.Inputf("the network has changed: it now has %s", name)
		}
	}
	if err := sameNames("class", h.Schema.Classes, t.net.header.Schema.Classes); err != nil {
		return err
	}
	if err := sameNames("symbol", h.Schema.Symbols, t.net.header.Schema.Symbols); err != nil {
		return err
	}
	return t.predictsAs(ctx, h.predict())
}

func sameNames(what string, saved, now []string) error {
	for i := range min(len(saved), len(now)) {
		if saved[i] != now[i] {
			return fault.Inputf("%s %d was %q and is now %q", what, i, saved[i], now[i])
		}
	}
	if len(saved) != len(now) {
		return fault.Inputf("the last %s was number %d and is now number %d", what, len(saved)-1, len(now)-1)
	}
	return nil
}

// predictsAs refuses a network that is not the saved one. It goes by their outputs on
// some training items, since a layer may come to be made of other ops.
func (t *trainer) predictsAs(ctx context.Context, saved *modelfile.Function) error {
	const sampleItems, tolerance = 16, 2e-2 // which allows for bf16
	now := t.net.header.predict()
	if saved.Agrees(now, modelfile.Sizes{Batch: sampleItems}) {
		return nil
	}
	sample, err := t.data.inputs().slice(ctx, 0, min(t.data.count, sampleItems))
	if err != nil {
		return err
	}
	defer t.net.programs.close()
	var outputs [2][]float32
	for i, predict := range []*modelfile.Function{saved, now} {
		err := t.net.overBatches(ctx, predict, outputNames(predict), sample, func(_ *dataset, result *column) error {
			outputs[i] = append(outputs[i], result.numbers()...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !areClose(outputs[0], outputs[1], tolerance) {
		return fault.Inputf("the network has changed: with the same weights, it predicts otherwise")
	}
	return nil
}

// areClose measures the difference against the spread of a, so that an offset cannot hide it.
func areClose(a, b []float32, tolerance float64) bool {
	if len(a) != len(b) {
		return false
	}
	var spread, difference float64
	for i := range a {
		if a[i] != b[i] { // or two infinities would differ
			difference = math.Hypot(difference, float64(a[i]-b[i]))
		}
		if !notFinite(a[i] - a[0]) {
			spread = math.Hypot(spread, float64(a[i]-a[0]))
		}
	}
	return difference <= tolerance*spread
}
