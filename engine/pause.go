package engine

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// Pause is a run between two phases, as [Phase.Then] sees it.
type Pause struct {
	// Net is the model so far. Its variables may be set, added and removed.
	Net *Net
	// Validation and Refit are those of [Options]. Validation may be nil.
	Validation *data.Set
	Refit      bool
	// ClassWeights are those of [Model], with a mean of 1 over the training items, or nil.
	ClassWeights []float32
	// Random depends only on the seed and the place in the run.
	Random *rand.Rand
	// Findings become those of [Info].
	Findings map[string]float64
	// Next names the phase to run now, or is "" to end the run. It starts as the
	// name of the following phase, if there is one.
	Next string

	trainer *trainer
}

// Refresh has Net predict with the variables that were added or removed, as it will after the pause.
func (p *Pause) Refresh() error { return p.trainer.describe(context.Background()) }

// advance moves the run on from a finished phase.
func (t *trainer) advance(ctx context.Context) error {
	phases := t.model.Phases
	next := t.Phase + 1
	if then := phases[t.Phase].Then; then != nil {
		if t.net.header.Findings == nil {
			t.net.header.Findings = map[string]float64{}
		}
		pause := &Pause{
			trainer: t, Net: t.net, Validation: t.opts.Validation, Refit: t.opts.Refit, Findings: t.net.header.Findings,
			ClassWeights: slices.Clone(t.net.header.ClassWeights),
			Random:       rand.New(rand.NewPCG(^t.opts.Seed, uint64(t.net.header.Steps))),
		}
		if next < len(phases) {
			pause.Next = phases[next].Name
		}
		if err := t.stopTogether(ctx, then(ctx, pause)); err != nil {
			return err
		}
		switch {
		case pause.Next == "":
			next = len(phases)
		case next == len(phases) || phases[next].Name != pause.Next:
			next = slices.IndexFunc(phases, func(p Phase) bool { return p.Name == pause.Next })
			if next < 0 {
				return fault.Inputf("there is no phase %q to run next", pause.Next)
			}
		}
		if err := t.describe(ctx); err != nil {
			return err
		}
	}
	if next <= t.Phase {
		t.Round++
		t.Best = modelfile.Best{}
	}
	t.Phase = next
	t.Step = 0
	t.Initial = modelfile.Initial{}
	return nil
}

// pauses reports whether the host may change the model between phases.
func (m Model) pauses() bool {
	return slices.ContainsFunc(m.Phases, func(p Phase) bool { return p.Then != nil })
}
