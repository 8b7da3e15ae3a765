package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/origo/origo/internal/ir"
)

// Graph starts the graph of a training step, for a loop of your own. In it dropout
// and batch norm act as in [Train], and what the optimizer's groups freeze is frozen.
func (o Optimizer) Graph(store *Store) *Graph {
	g := store.Graph()
	g.SetTraining(true)
	if len(o.Groups) > 0 {
		g.freezes = newGrouping(o.Groups).freezes
	}
	return g
}

// Apply makes each run of a graph a step of the optimizer, with the results that
// [Train] would give. The optimizer's averages and its count of steps are variables
// of the store. They go by name, so graphs that give one name share one optimizer.
// [Net.Save] leaves them out. There are no epochs here, so a schedule sees only [Time.Fraction].
func (o Optimizer) Apply(g *Graph, name string, updates []Update) {
	if err := o.check(); err != nil {
		g.Errorf("Apply: %w", err)
		return
	}
	prefix := phasePrefix + "optimizer/" + name + "/"
	count := g.State(prefix+"steps", nil)
	if count.valid() && g.assigned[count.variable].valid() {
		g.Errorf("Apply: the graph has two optimizers named %q", name)
		return
	}
	g.Assign(count, count.Shift(1))
	o.update(application{Graph: g, prefix: prefix, clock: countedClock{count, o.Steps}}, g.movable(o, updates))
}

// An application is one step of an optimizer, in a graph.
type application struct {
	*Graph
	clock
	prefix string // of the names of the optimizer's variables
}

// A clock turns a function of time into a scalar on the device, by way of a table.
type clock interface {
	follow(f timeFunction) Value
}

// A timeFunction is a number for each step, counted from 0.
type timeFunction struct {
	at func(t Time, step int) float64
	// isScheduled says that at reads t. Apart from that it is constant from the step settles on.
	isScheduled bool
	settles     int
}

// maxCountedSteps is as far as a float32 counts.
const maxCountedSteps = 1 << 24

// countedClock is the clock outside [Train]. Its tables hold every step, and it stays on their last.
type countedClock struct {
	count Value
	steps int // the length of the schedules
}

func (c countedClock) follow(f timeFunction) Value {
	g := c.count.Graph()
	length := min(f.settles+1, maxCountedSteps)
	if f.isScheduled {
		if c.steps == 0 {
			return g.Errorf("Apply: a schedule needs Optimizer.Steps, to know its length")
		}
		length = max(length, c.steps)
	}
	values := make([]float32, length)
	for step := range values {
		var t Time
		if f.isScheduled {
			t.Fraction = float64(min(step, c.steps-1)) / float64(c.steps)
		}
		values[step] = float32(f.at(t, step))
	}
	table := g.private(ir.Type{Shape: ir.Shape{length}})
	if !table.valid() {
		return table
	}
	if err := write(table.variable, values); err != nil {
		return g.fail(err)
	}
	last := g.Const(float64(length - 1))
	return table.Gather(c.count.Min(last).ToInt32())
}

// private is an input that only the engine knows of.
func (g *Graph) private(t ir.Type) Value { return g.port(fmt.Sprint(ownPrefix, len(g.ports)), t) }

// settlesAfter is the step from which 1 - beta^step rounds to 1 in float32, with room to spare.
func settlesAfter(beta float64) int { return int(min(math.Log(1e-10)/math.Log(beta), maxCountedSteps)) }

// movable checks a rule's updates and o's patterns, and gives the updates of the parameters that are not frozen.
func (g *Graph) movable(o Optimizer, updates []Update) []Update {
	if g.err != nil {
		return nil
	}
	groups := newGrouping(o.Groups)
	names := slices.DeleteFunc(g.store.Names(), func(name string) bool { return strings.HasPrefix(name, ownPrefix) })
	if err := groups.check(names); err != nil {
		g.Errorf("%w", err)
	}
	for _, target := range g.targets {
		if g.freezes == nil && groups.freezes(target.name) {
			g.Errorf("Apply: %q is frozen, and the graph assigns it: start the graph with Optimizer.Graph", target.name)
		}
	}
	var movable []Update
	for _, u := range updates {
		switch {
		case !g.accepts("Update", u.Param, u.Direction):
		case u.Param.variable == nil || u.Param.String() != u.Direction.String():
			g.Errorf("Update: it needs a variable and a direction of one shape, not %s %v and %v", u.Param.call.Op, u.Param, u.Direction)
		case !u.Param.Frozen() && !groups.freezes(u.Param.variable.name):
			movable = append(movable, u)
		}
	}
	return movable
}

// update assigns each parameter its next value. The updates come from movable.
func (o Optimizer) update(a application, updates []Update) {
	groups := newGrouping(o.Groups)
	treatments := make([]treatment, len(updates))
	owned := map[int][]*Update{}
	for i := range updates {
		t, err := groups.treatmentOf(updates[i].Param.variable.name)
		if err != nil {
			a.Errorf("%w", err)
			return
		}
		treatments[i] = t
		owned[t.owner] = append(owned[t.owner], &updates[i])
	}
	for owner := -1; owner < len(groups); owner++ {
		if len(owned[owner]) == 0 {
			continue
		}
		if limit := o.treating(treatment{owner: owner}).ClipNorm; limit != 0 {
			a.clip(owned[owner], limit)
		}
	}
	// Parameters that are treated alike share their rates' tables.
	moves := map[treatment]move{}
	for i, u := range updates {
		t := treatments[i]
		own := o.treating(t)
		if moves[t] == nil {
			moves[t] = methods[own.Method].prepare(own, a)
		}
		a.OnLane(u.Direction.call.Lane, func() {
			moved := moves[t](u.Param, u.Direction)
			if own.MaxNorm != 0 && len(moved.shape()) > 1 {
				moved = boundUnits(moved, own.MaxNorm)
			}
			a.Assign(u.Param, moved)
		})
	}
}

// treating is the optimizer that gives a parameter its treatment, with the defaults filled in.
func (o Optimizer) treating(t treatment) Optimizer {
	if t.owner >= 0 {
		o = *o.Groups[t.owner].Optimizer
	}
	o = o.withDefaults()
	o.Rate *= t.rateFactor
	if t.noDecay {
		o.WeightDecay = 0
	}
	return o
}

// clip bounds the joint norm of the directions, as clip_grad_norm_ does.
func (g *Graph) clip(updates []*Update, limit float64) {
	total := g.Const(0)
	for _, u := range updates {
		var own Value
		g.OnLane(u.Direction.call.Lane, func() { own = u.Direction.Square().Sum() })
		total = total.Add(own)
	}
	factor := shrinkage(total.Sqrt().Shift(1e-6), limit)
	for _, u := range updates {
		g.OnLane(u.Direction.call.Lane, func() { u.Direction = u.Direction.Mul(factor) })
	}
}

// boundUnits bounds the norm of each slice along the first axis.
func boundUnits(weights Value, limit float64) Value {
	units := weights.Reshape(weights.Dim(0), -1)
	norms := units.Square().Sum(1).Sqrt().Reshape(-1, 1)
	return units.Mul(shrinkage(norms, limit)).Reshape(weights.shape()...)
}

// shrinkage is min(1, limit/norm).
func shrinkage(norm Value, limit float64) Value {
	bound := norm.Graph().Const(limit)
	return bound.Div(norm.Max(bound))
}
