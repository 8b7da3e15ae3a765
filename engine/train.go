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
