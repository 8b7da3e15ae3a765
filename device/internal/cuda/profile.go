//go:build cuda

package cuda

import (
	"cmp"
	"time"

	"gorgonia.org/cu"

	"github.com/origo/origo/internal/backend"
)

// timedPlan is a plan whose steps share no launch, with an event before the first and after each.
type timedPlan struct {
	workspace backend.Memory
	calls     [][]call
	marks     []cu.Event
}

// LaunchTimed runs the steps one after another, and not as a graph. So a step's
// time includes its own launch, and none overlaps another lane's.
func (e *executable) LaunchTimed(times []time.Duration) error {
	g := e.gpu
	if !g.executables[e] {
		return g.explain("profiling", errClosed)
	}
	if e.timed == nil {
		target := e.target
		target.Undeferred = true
		workspace, calls, err := g.load(e.steps, target)
		if err != nil {
			return err
		}
		e.timed = &timedPlan{workspace: workspace, calls: calls}
	}
	return g.do("profiling", func() error {
		if err := e.timed.run(g, e.steps); err != nil {
			return err
		}
		return e.timed.addTimes(times)
	})
}

func (t *timedPlan) run(g *gpu, steps []backend.Step) error {
	for len(t.marks) <= len(steps) {
		mark, err := cu.MakeEvent(cu.DefaultEvent)
		if err != nil {
			return err
		}
		t.marks = append(t.marks, mark)
	}
	for i, step := range steps {
		if err := cmp.Or(t.marks[i].Record(g.stream), g.issue(step, t.calls[i], g.stream)); err != nil {
			return err
		}
	}
	return cmp.Or(t.marks[len(steps)].Record(g.stream), g.stream.Synchronize())
}

func (t *timedPlan) addTimes(times []time.Duration) error {
	for i := range t.calls {
		milliseconds, err := t.marks[i].Elapsed(t.marks[i+1])
		if err != nil {
			return err
		}
		times[i] += time.Duration(milliseconds * float64(time.Millisecond))
	}
	return nil
}

// destroy takes nil too, which a plan that was never profiled has.
func (t *timedPlan) destroy(g *gpu) error {
	if t == nil {
		return nil
	}
	err := g.free(t.workspace)
	for _, mark := range t.marks {
		err = cmp.Or(err, cu.DestroyEvent(&mark))
	}
	return err
}
