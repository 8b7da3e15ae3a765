package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/report"
)

// The hooks that keep a run folder's logs.
var (
	historyLog = logger(func(_ context.Context, l *Loop, state report.State) error {
		return l.trainer.folder.WriteHistory(l.trainer.History, state != report.Running)
	})
	tensorBoard = logger(func(_ context.Context, l *Loop, _ report.State) error {
		return l.trainer.folder.WriteEvents(l.trainer.History)
	})
	reportPage = logger(func(ctx context.Context, l *Loop, state report.State) error {
		draw := func() ([]byte, error) { return l.reported(state).Page(ctx).HTML() }
		return l.trainer.folder.WriteReport(draw, state != report.Running)
	})
)

// logger is a hook that writes after each epoch, and whenever the run resumes or ends.
func logger(write func(context.Context, *Loop, report.State) error) Hook {
	return Hook{
		AfterEpoch: func(ctx context.Context, l *Loop) error { return write(ctx, l, report.Running) },
		onState:    write,
	}
}

// reported is the run as the report takes it.
func (l *Loop) reported(state report.State) report.Run {
	t := l.trainer
	last := len(t.model.Phases) - 1
	status := (*device.Device)(t.net.store.device).Status()
	run := report.Run{
		Net: reportedNet{l.Net(), t.model}, Model: (*modelfile.Header)(&t.net.header), State: state,
		Device: fmt.Sprintf("%s (%s), %s", status.Name, status.Description, status.Precision), Seed: t.opts.Seed,
		Training: t.set, Validation: t.opts.Validation, Test: t.opts.Test, History: t.History,
		IsInLastPhase: t.inLastPhase(), IsRefitted: t.opts.Refit && t.model.Phases[last].Then != nil, IntervalLevel: IntervalLevel,
	}
	for _, p := range t.model.Phases {
		run.Phases = append(run.Phases, report.Phase{Name: p.Name, Epochs: p.Epochs, Steps: p.Steps, Batch: p.Batch, Optimizer: p.summary()})
	}
	run.Phases[last].BestEpoch = t.Best.Epoch
	if t.isStopping && t.Phase <= last {
		run.Notes = []string{"A hook stopped this run before its end. It can be resumed."}
	}
	return run
}

// summary gives the phase's optimizer, and those of its other numbers that are set.
func (p Phase) summary() string {
	summary := cmp.Or(p.Optimizer.Method, "sgd")
	numbers := p.numbers()
	for _, name := range []string{
		"learning rate", "momentum", nesterovMomentum, "beta1", "beta2", "epsilon", "weight decay", "clip norm", "max norm", accumulation, "patience", "items",
	} {
		switch v := numbers[name]; v {
		case 0:
		case ZeroBeta:
			summary += ", " + name + " 0"
		default:
			summary += fmt.Sprintf(", %s %g", name, v)
		}
	}
	for _, group := range p.Optimizer.Groups {
		summary += "; " + group.summary()
	}
	return summary
}

// summary gives the group's patterns, and what it does to them.
func (g Group) summary() string {
	var effects []string
	if g.Frozen {
		effects = append(effects, "frozen")
	}
	if g.RateFactor != 0 {
		effects = append(effects, fmt.Sprintf("%g times the rate", g.RateFactor))
	}
	if g.NoDecay {
		effects = append(effects, "no decay")
	}
	if g.Optimizer != nil {
		effects = append(effects, Phase{Optimizer: *g.Optimizer}.summary())
	}
	return strings.Join(g.Params, " ") + ": " + strings.Join(effects, ", ")
}
