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
	"github.com/origo/origo/internal/report"
	"github.com/origo/origo/internal/runfolder"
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
	// unbroken. Without it, a folder that holds a run is refused. If the run has
	// finished, its last phase may be given more Epochs, Steps or Patience.
	Resume bool
	// Progress is called after each step has been started.
	Progress func(Progress)
	// Hooks are called in order, after those that the options above install.
	Hooks []Hook
}

// CheckDir refuses a run folder as [Train] would: one that holds a run which is not to be
// resumed, or another program's file under a name that a run writes. It changes nothing,
// so a program can ask before it reads its data.
func (o Options) CheckDir() error {
	if o.Dir == "" {
		return nil
	}
	return runfolder.Dir(o.Dir).Check(o.Resume)
}

// Progress is the state of a run.
type Progress struct {
	Phase         string
	Epoch, Epochs int // of the phase, from 1
	Step, Steps   int // of the phase, from 1
	Batch         int // items in a full step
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
		err = t.run(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) {
			// The error that ended the run is the one to return.
			_ = t.announce(report.Failed)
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
	opts   Options
	model  Model
	net    *Net
	set    *data.Set
	data   *dataset
	tables map[string]*variable // the columns that are on the device
	folder *runfolder.Folder    // nil when training in memory, and on every rank but 0
	tally  backend.Tally
	modelfile.Run

	nextCheckpoint time.Time
	hooks          []Hook
	hookContext    context.Context
	loop           Loop
	isStopping     bool // a hook has asked for it
}

func (t *trainer) prepare(ctx context.Context, model Model) (err error) {
	t.data, err = datasetOf(t.set)
	if err != nil {
		return err
	}
	t.model, err = model.complete(t.data.count)
	if err != nil {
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
	if err := t.upload(); err != nil {
		return err
	}
	if t.opts.Dir != "" || t.net.store.team != nil {
		t.Recipe, err = t.recipe(ctx, start)
		if err := t.stopTogether(ctx, err); err != nil {
			return err
		}
		if err := t.agree(); err != nil {
			return err
		}
	}
	checkpoint, err := t.openRun()
	if err != nil {
		return err
	}
	t.installHooks(ctx)
	t.nextCheckpoint = time.Now().Add(t.opts.CheckpointEvery)
	if checkpoint == nil {
		return nil
	}
	if err := t.restore(ctx, checkpoint); err != nil {
		return fmt.Errorf("cannot resume %s: %w", t.opts.Dir, err)
	}
	return t.announce(report.Running)
}

func (t *trainer) describe(ctx context.Context) error { return t.net.describe(ctx, t.model, t.data) }

func (t *trainer) inLastPhase() bool { return t.Phase >= len(t.model.Phases)-1 }

func (t *trainer) close() {
	for _, table := range t.tables {
		table.free()
	}
	if t.folder != nil {
		t.folder.Close()
	}
}

func (t *trainer) run(ctx context.Context) error {
	for t.Phase < len(t.model.Phases) && !t.isStopping {
		phase := t.model.Phases[t.Phase]
		err := t.runPhase(ctx, phase)
		if err == nil {
			err = t.finishPhase(ctx, phase)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", phase.Name, err)
		}
	}
	if t.Phase == len(t.model.Phases) {
		if err := t.net.checkKept(); err != nil {
			return err
		}
	}
	t.net.countParameters()
	if t.folder != nil {
		if err := t.net.Save(t.folder.Path(runfolder.Model)); err != nil {
			return err
		}
	}
	return t.announce(report.Finished)
}

// finishPhase settles the weights that the phase keeps, and unless the run is stopping moves on to the next.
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
	if !t.isStopping {
		if err := t.advance(ctx); err != nil {
			return err
		}
	}
	// A search may try a network that diverges, and go on to another.
	isSearching := phase.Then != nil && t.Phase < len(t.model.Phases) && !t.isStopping
	if exploded != "" && !isSearching {
		return fmt.Errorf("training diverged: %s; a lower learning rate may help", exploded)
	}
	if t.isStopping {
		return nil
	}
	return t.afterPhase()
}

func (t *trainer) afterPhase() error {
	if err := t.shareError(t.callPhaseHooks()); err != nil {
		return err
	}
	t.Ended = false
	t.isStopping = t.anyRank(t.isStopping)
	if !t.isStopping || t.Phase == len(t.model.Phases) {
		return nil
	}
	// From the phase's own checkpoint, a resumed run would come to the same hook and stop again.
	return t.shareError(t.checkpoint())
}
