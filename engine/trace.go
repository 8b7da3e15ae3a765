package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Column"] = operation{replay: func(r replaying) Value { return part(r.g, r.columns, r.int(0)) }}
	operations["Variable"] = operation{replay: func(r replaying) Value {
		if v, ok := r.g.store.variables[r.Name]; ok {
			return r.g.read(v)
		}
		return r.g.Errorf("the saved model lacks %q", r.Name)
	}}
}

// trace is a function of a batch, as a list of calls of the public ops. A saved
// model holds traces, so it runs without its Go source.
type trace struct {
	Calls   []tracedCall   `json:"calls,omitempty"`
	Results map[string]int `json:"results,omitempty"`
}

type tracedCall struct {
	call
	Args []int `json:"args,omitempty"`
	// PerItem, if set, times the batch size is added to Ints.
	PerItem []int `json:"per_item,omitempty"`
	// Param marks a variable that is trainable.
	Param bool `json:"param,omitempty"`
}

func (t trace) equal(other trace) bool {
	return maps.Equal(t.Results, other.Results) && slices.EqualFunc(t.Calls, other.Calls, func(a, b tracedCall) bool {
		return a.Op == b.Op && a.Name == b.Name && a.Lane == b.Lane &&
			slices.Equal(a.Args, b.Args) && slices.Equal(a.Ints, b.Ints) && a.Floats.equal(b.Floats)
	})
}

// perItem checks that a result has a row for each item.
func perItem(name string, v Value, batch int) Value {
	if shape := v.shape(); len(shape) == 0 || shape[0] != batch {
		return v.Graph().Errorf("the %s of %d items is %v, which has not a row for each", name, batch, v)
	}
	return v
}

// feed makes the inputs of a graph that takes a batch from the host.
func feed(g *Graph, columns []itemType, batch int) []Value {
	var values []Value
	for i, column := range columns {
		values = append(values, widened(g.port(columnName(i), column.batch(batch))))
	}
	return values
}

// placeholders are the inputs of a graph that will never run, so they take no memory.
func (g *Graph) placeholders(columns []itemType, batch int) []Value {
	var values []Value
	for i, column := range columns {
		values = append(values, widened(g.placeholder(&variable{name: columnName(i)}, column.batch(batch))))
	}
	return values
}

func columnName(i int) string { return fmt.Sprintf("column %d", i) }

// record lists the calls that lead from columns to results, and the shape that each gives.
func record(g *Graph, columns []Value, results map[string]Value) (trace, []ir.Shape) {
	var shapes []ir.Shape
	t, index := trace{Results: map[string]int{}}, map[*node]int{}
	var visit func(v Value) int
	visit = func(v Value) int {
		if i, ok := index[v.node]; ok {
			return i
		}
		c := tracedCall{call: v.call, Param: v.variable != nil && v.variable.trainable}
		if column := slices.Index(columns, v); column >= 0 {
			c.call = call{Op: "Column", Ints: []int{column}}
		} else {
			for _, arg := range v.operands() {
				c.Args = append(c.Args, visit(arg))
			}
			if _, ok := operations[c.Op]; !ok || v.variable != nil && g.store.variables[c.Name] != v.variable {
				g.Errorf("a model cannot be saved with %s %s in it", c.Op, c.Name)
			}
		}
		index[v.node], t.Calls = len(t.Calls), append(t.Calls, c)
		shapes = append(shapes, v.shape())
		return len(t.Calls) - 1
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		if g.accepts("the result "+name, results[name]) {
			t.Results[name] = visit(results[name])
		}
	}
	return t, shapes
}

// at is the trace for one batch size.
func (t trace) at(batch int) trace {
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		c := &t.Calls[i]
		if c.PerItem != nil {
			c.Ints = slices.Clone(c.Ints)
			for j := range min(len(c.Ints), len(c.PerItem)) {
				c.Ints[j] += batch * c.PerItem[j]
			}
			c.PerItem = nil
		}
	}
	return t
}

func (t trace) readsTargets() bool {
	return slices.ContainsFunc(t.Calls, func(c tracedCall) bool { return c.Op == "Column" && slices.Equal(c.Ints, []int{1}) })
}

// variables lists the variables that the trace reads.
func (t trace) variables() (names []string) {
	for _, c := range t.Calls {
		if c.Op == "Variable" {
			names = append(names, c.Name)
		}
	}
	return names
}

var errDamagedTrace = errors.New("the saved graph is damaged")

// replay makes the trace's calls again, on a batch.
func (t trace) replay(g *Graph, columns []Value) map[string]Value {
	var values []Value
	valueAt := func(i int) Value {
		if i < 0 || i >= len(values) {
			return g.Errorf("%w", errDamagedTrace)
		}
		return values[i]
	}
	for _, c := range t.at(columns[0].Dim(0)).Calls {
		r := replaying{g: g, columns: columns, call: c.call}
		for _, arg := range c.Args {
			r.args = append(r.args, valueAt(arg))
		}
		op, ok := operations[c.Op]
		if !ok {
			g.Errorf("the saved graph has the op %q, which this origo lacks", c.Op)
			return nil
		}
		g.OnLane(c.Lane, func() { values = append(values, op.replay(r)) })
	}
	results := map[string]Value{}
	for name, i := range t.Results {
		results[name] = valueAt(i)
	}
	return results
}
