package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/modelfile"
)

// Options adjust [Train]. The zero value trains in memory, silently.
type Options struct {
	// Seed decides the initial weights, the order of the data and every random draw.
	Seed uint64
	// Validation is measured after each epoch of the last phase.
	Validation *data.Set
	// Refit lets a model learn from Validation too, once it has made its choices by
	// it. The trained net's measures on those items then mean nothing.
	Refit bool
	// Test is shown in the final report, and has no effect on training.
	Test *data.Set
	// Pretrained, if set, gives the weights to start from.
	Pretrained Pretrained
	// Dir, if set, is the run folder. It gets checkpoint.safetensors,
	// metrics.jsonl, report.html and TensorBoard's events as training goes, and
	// model.safetensors at the end.
	Dir string
	// CheckpointEvery bounds the work that a crash can lose; 0 means 30 seconds.
	CheckpointEvery time.Duration
	// Resume continues the run in Dir, with the result that it would have had
	// unbroken. Without it, a folder that holds a run is refused.
	Resume bool
	// Progress is called after each step has been started.
	Progress func(Progress)
}

// Progress is the state of a run.
type Progress struct {
	Phase         string
	Epoch, Epochs int // of the phase, from 1
	Step, Steps   int // of the phase, from 1
	Batch         int
	// Metrics is set at the end of an epoch. It holds the means of what the phase
	// reports, and the model's measures with the prefix "validation_".
	Metrics map[string]float64
}

// Train runs a model's phases on a data set. If ctx ends first, it saves a
// checkpoint and returns an error that wraps ctx's.
//
// On a device of a [device.Team], every rank must call it with the same model, data
// and options. They share each batch and end with the same net. Only rank 0 uses Dir.
func Train(ctx context.Context, d *device.Device, model Model, set *data.Set, opts Options) (*Net, error) {
	opts.CheckpointEvery = cmp.Or(opts.CheckpointEvery, 30*time.Second)
	t := &trainer{opts: opts, set: set, net: &Net{store: NewStore(d, opts.Seed)}}
	defer t.close()
	err := t.prepare(ctx, model)
	if err == nil {
		if err = t.run(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) && t.folder != nil {
			// The error that ended the run is the one to return.
			_ = t.publish(ctx, failed)
		}
	}
	if err != nil {
		t.net.Close()
		return nil, err
	}
	t.net.store.sealed = true
	return t.net, nil
}

type trainer struct {
	opts     Options
	model    Model
	net      *Net
	set      *data.Set
	data     *dataset
	tables   map[string]*variable // the columns that are on the device
	folder   *folder              // nil when training in memory
	saved    time.Time
	reporter reporter
	tally    backend.Tally
	modelfile.Run
}

func (t *trainer) prepare(ctx context.Context, model Model) (err error) {
	if t.data, err = datasetOf(t.set); err != nil {
		return err
	}
	if t.model, err = model.complete(t.data.count); err != nil {
		return err
	}
	// Tracing creates the variables, and shows mistakes in the network before any training.
	if err := t.describe(ctx); err != nil {
		return err
	}
	for role, set := range map[string]*data.Set{"validation": t.opts.Validation, "test": t.opts.Test} {
		if set != nil {
			if _, err := t.net.measurable(set); err != nil {
				return fmt.Errorf("the %s data: %w", role, err)
			}
		}
	}
	start, err := t.opts.Pretrained.load(t.net, t.model)
	if err != nil {
		return err
	}
	if err := t.upload(); err != nil || t.opts.Dir == "" && t.net.store.team == nil {
		return err
	}
	t.Recipe, err = t.recipe(ctx, start)
	if err := t.stopTogether(ctx, err); err != nil {
		return err
	}
	if err := t.agree(); err != nil {
		return err
	}
	return t.resume(ctx)
}

func (t *trainer) describe(ctx context.Context) error { return t.net.describe(ctx, t.model, t.data) }

func (t *trainer) close() {
	for _, table := range t.tables {
		table.free()
	}
	t.folder.close()
}

func (t *trainer) run(ctx context.Context) error {
	for t.Phase < len(t.model.Phases) {
		phase := t.model.Phases[t.Phase]
		err := t.runPhase(ctx, phase)
		if err == nil {
			err = t.finishPhase(ctx, phase)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", phase.Name, err)
		}
	}
	if err := t.net.checkKept(); err != nil {
		return err
	}
	t.net.countParameters()
	if t.folder == nil {
		return nil
	}
	if err := t.net.Save(t.folder.path(modelFile)); err != nil {
		return err
	}
	return t.publish(context.WithoutCancel(ctx), finished)
}

func (t *trainer) finishPhase(ctx context.Context, phase Phase) error {
	if err := t.net.store.restoreBest(); err != nil {
		return err
	}
	exploded, err := t.divergence()
	if err != nil {
		return err
	}
	if t.Recalibrate && exploded == "" {
		if err := t.recalibrate(phase); err != nil {
			return err
		}
	}
	t.net.store.drop(func(name string) bool { return strings.HasPrefix(name, phasePrefix) })
	if err := t.advance(ctx); err != nil {
		return err
	}
	// A search may try a network that diverges, and go on to another.
	if exploded == "" || phase.Then != nil && t.Phase < len(t.model.Phases) {
		return nil
	}
	return fmt.Errorf("training diverged: %s; a lower learning rate may help", exploded)
}

// record brings the run folder's logs up to date.
func (t *trainer) record(ctx context.Context) error {
	if t.folder == nil {
		return nil
	}
	// An interrupt is acted on between steps, where a checkpoint can be made.
	return t.publish(context.WithoutCancel(ctx), running)
}
