package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// checkMixing refuses a function whose result for one item depends on the others. It
// follows the items through the ops, which settles nearly every case and runs nothing.
// Where it loses track, as in attention under a mask between items, it compares numbers.
func (t trace) checkMixing(store *Store, items *dataset) error {
	stop, culprit := t.larger.followItems(t.smaller)
	if stop == lost {
		alike, err := sameAlone(store, t.Function, items)
		if err != nil || alike {
			return err
		}
	}
	if stop == sound {
		return nil
	}
	return fault.Inputf("it does not treat each item alone: from its %s on, an item's result depends on the rest of the batch", culprit)
}

// A stride tells whose each element of a value is: element i depends only on item
// i / stride % batch. The constants are the other things that may be known of a value.
type stride int

const (
	sound stride = -iota // it depends on no item, or, of a whole trace, all is well
	mixed                // it sums over the items, or takes their maximum or the like
	lost                 // it is laid out in a way that no stride describes
)

// followItems gives the first call that is mixed or lost. A recording for a smaller batch shows which values grow.
func (r recording) followItems(smaller recording) (stop stride, op string) {
	growth := func(i int) float64 { return float64(r.shapes[i].Len()) / float64(smaller.shapes[i].Len()) }
	for i, c := range r.Nodes {
		// With the items' positions, a model can mask a sum over them, and their number is no item's own.
		isPositions := (c.Op == "Iota" || c.Op == "IotaInt") && growth(i) > 1
		if isPositions || c.Op == "ConstInt" && c.Ints[0] != smaller.Nodes[i].Ints[0] {
			return lost, c.Op
		}
	}
	strides := make([]stride, len(r.Nodes))
	for i, c := range r.Nodes {
		if c.Op == modelfile.InputOp {
			strides[i] = r.firstAxis(i)
		}
		for place, arg := range c.Args {
			s := r.through(i, place, strides[arg])
			switch {
			case s < 0:
				return s, c.Op
			case s > 0 && strides[i] > 0 && s != strides[i]:
				return lost, c.Op
			case growth(i) < growth(arg), growth(i) > growth(arg) && c.Op == "Slice":
				// Even of a constant, that may count the items, or give each a row by its position.
				return lost, c.Op
			}
			strides[i] = max(strides[i], s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		i := r.Outputs[name]
		if strides[i] > 0 && strides[i] != r.firstAxis(i) {
			return lost, r.Nodes[i].Op
		}
	}
	return sound, ""
}

// firstAxis is the stride of a call's result that has a row for each item.
func (r recording) firstAxis(i int) stride { return stride(r.shapes[i].Len() / r.sizes.Batch) }

// through is the stride that call i gives its result, if the argument at some place has the stride s.
func (r recording) through(i, place int, s stride) stride {
	c := r.Nodes[i]
	from, to := r.shapes[c.Args[place]], r.shapes[i]
	if s == sound || c.Op == "Reshape" || operations[c.Op].isElementwise && from.Len() == to.Len() {
		return s
	}
	for axis, step := range from.Strides() {
		// Along the axis that holds the items, they take turns in runs of equal length.
		run := int(s) / step
		if int(s)%step != 0 || from[axis]%(run*r.sizes.Batch) != 0 {
			continue
		}
		moved, stop := argumentAxis{call(c.Call), place, axis, from, to}.follow()
		if stop != sound {
			return stop
		}
		if !r.keepsTurns(c, axis, run*r.sizes.Batch) {
			return lost
		}
		return stride(run * to.Strides()[moved])
	}
	return lost
}

// keepsTurns reports whether a Slice or a Concat along an axis works in whole periods of the items' turns.
func (r recording) keepsTurns(c modelfile.Node, axis, period int) bool {
	switch {
	case c.Op != "Slice" && c.Op != "Concat" || !namesAxis(c.Ints[:1], axis, r.shapes[c.Args[0]]):
		return true
	case c.Op == "Slice":
		return c.Ints[1]%period == 0 && c.Ints[2]%period == 0
	default:
		return !slices.ContainsFunc(c.Args, func(arg int) bool { return r.shapes[arg][axis]%period != 0 })
	}
}

// follow applies the op's rule.
func (a argumentAxis) follow() (moved int, stop stride) {
	op := operations[a.Op]
	switch {
	case op.isElementwise:
		return a.axis + len(a.to) - len(a.from), sound
	case op.follow != nil:
		return op.follow(a)
	default:
		return 0, lost
	}
}

// sameAlone reports whether a few training items give the same results together as they do one by one.
// A change under 2% of their spread passes.
func sameAlone(store *Store, f *modelfile.Function, items *dataset) (same bool, err error) {
	const batch, tolerance = 5, 2e-2 // which allows for bf16
	err = store.unnoticed(func() error {
		p, err := togetherAndAlone(store, f, batch)
		if err != nil {
			return err
		}
		defer p.Close()
		sample, err := items.pick(context.Background(), evenlySpaced(batch, items.count))
		if err != nil {
			return err
		}
		if err := p.runOn(sample.padded(batch)); err != nil {
			return err
		}
		for name := range f.Outputs {
			both, err := p.Get(name)
			if err != nil {
				return err
			}
			// The changed weights may be out of their range.
			for i, v := range both {
				if notFinite(v) {
					both[i] = 0
				}
			}
			if !areClose(both[:len(both)/2], both[len(both)/2:], tolerance) {
				return nil
			}
		}
		same = true
		return nil
	})
	return same, err
}

// togetherAndAlone compiles a program that gives each result for a batch, followed by that for each of its items.
func togetherAndAlone(store *Store, f *modelfile.Function, batch int) (*Program, error) {
	g := store.Graph()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.Variables()))) {
		// A parameter that starts at zero would hide what it multiplies.
		if v := store.variables[name]; v.trainable {
			g.reads[v] = g.read(v).Add(g.Uniform(name, v.Shape...).Shift(-0.5).Scale(0.2))
		}
	}
	inputs := g.feed(f.Inputs, modelfile.Sizes{Batch: batch})
	parts := []Fields{g.replay(f, inputs, modelfile.Sizes{Batch: batch})}
	for item := range batch {
		alone := Fields{}
		for _, p := range f.Inputs {
			alone[p.Name] = inputs[p.Name].Slice(0, item, item+1)
		}
		parts = append(parts, g.replay(f, alone, modelfile.Sizes{Batch: 1}))
	}
	for name := range f.Outputs {
		var results []Value
		for _, part := range parts {
			results = append(results, part[name])
		}
		g.Output(name, Concat(0, results...))
	}
	return g.Compile()
}
