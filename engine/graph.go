package engine

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// DType is the type of a value's elements.
type DType uint8

// The element types. Arithmetic takes either, and gives Float32.
const (
	Float32 = DType(ir.Float32)
	Int32   = DType(ir.Int32)
)

func (d DType) String() string { return ir.DType(d).String() }

// Graph describes one step of computation on a store's variables.
type Graph struct {
	store    *Store
	ops      compile.Graph
	nodes    []*node
	err      error
	lane     int
	training bool
	batch    int // while a function is traced
	// freezes, if set, tells which variables the step's optimizer leaves alone.
	freezes func(name string) bool
	// observer, if set, sees each node as it is made, and differentiating is the node whose derivative is being made.
	observer        func(*node)
	differentiating *node
	// normalises is set by BatchNorm, whose statistics need a batch of some size.
	normalises bool
	// averagingRate, if set, replaces the share that Average is given.
	averagingRate Value
	passes        int // of backpropagation, so far

	reads    map[*variable]Value
	assigned map[*variable]Value
	targets  []*variable          // the keys of assigned, in order
	ports    map[string]*variable // inputs and outputs, which the program will own
	labels   Fields
	draws    map[string]int // how often each site has drawn
}

// Graph starts an empty graph.
func (s *Store) Graph() *Graph {
	return &Graph{
		store: s, reads: map[*variable]Value{}, assigned: map[*variable]Value{},
		ports: map[string]*variable{}, draws: map[string]int{}, labels: Fields{},
	}
}

// Store holds the graph's variables. Through a rule's graph, [Options.Progress]
// can read and set them between steps.
func (g *Graph) Store() *Store { return g.store }

// Training reports whether the graph is a step of training, in which dropout and
// augmentation apply.
func (g *Graph) Training() bool { return g.training }

// SetTraining makes the ops that follow those of training, or of prediction. [Train] sets it for its steps.
func (g *Graph) SetTraining(training bool) { g.training = training }

// BatchSize is the size of [Batch] in the Body of a [Function], which need have no input to tell it.
func (g *Graph) BatchSize() int {
	if g.batch == 0 {
		g.Errorf("BatchSize: the graph is not that of a model's function")
	}
	return max(1, g.batch)
}

// Errorf records a mistake, unless there is one already, and returns a value
// that may be used like any other. It is how a layer rejects its arguments.
func (g *Graph) Errorf(format string, args ...any) Value {
	return g.fail(fault.Inputf(format, args...))
}

// Err is the first mistake so far, or nil.
func (g *Graph) Err() error { return g.err }

func (g *Graph) fail(err error) Value {
	if g.err == nil {
		g.err = fmt.Errorf("%w%s", err, userLine())
	}
	return Value{&node{graph: g}}
}

// userLine locates the innermost caller outside this package and layers, unless
// that is one of origo's own models, whose source the user need not know.
func userLine() string {
	module := path.Dir(reflect.TypeFor[Graph]().PkgPath())
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for {
		frame, more := frames.Next()
		switch {
		case strings.HasPrefix(frame.Function, module+"/models/"), strings.HasPrefix(frame.Function, module+"/cmd/"),
			strings.HasPrefix(frame.Function, module+"/onnx."):
			return ""
		case !isLibrary(frame) || !more:
			return fmt.Sprintf(" (at %s:%d)", path.Base(frame.File), frame.Line)
		}
	}
}

// isLibrary reports whether a frame belongs to package engine or layers. A closure that the compiler inlines
// is named after the function that it lands in, so either the frame's name or its file may be foreign.
func isLibrary(frame runtime.Frame) bool {
	module := path.Dir(reflect.TypeFor[Graph]().PkgPath())
	_, thisFile, _, _ := runtime.Caller(0)
	return slices.ContainsFunc([]string{"engine", "layers"}, func(name string) bool {
		isInFolder := path.Dir(frame.File) == path.Join(thisFile, "../..", name) && !strings.HasSuffix(frame.File, "_test.go")
		return isInFolder || strings.HasPrefix(frame.Function, module+"/"+name+".")
	})
}

// maxNodes bounds a graph, so that a depth or a number of steps that is far too
// large is refused before its ops and variables fill the memory.
const maxNodes = 250_000

// maxLanes bounds the streams that one graph may ask for.
const maxLanes = 16

// OnLane places the ops that build makes, and later their gradients, on a lane.
// On a GPU each lane is a stream, and lanes run side by side. The default is 0.
func (g *Graph) OnLane(lane int, build func()) {
	if lane < 0 || lane >= maxLanes {
		g.Errorf("OnLane: lane %d is not from 0 to %d", lane, maxLanes-1)
	}
	outer := g.lane
	g.lane = lane
	build()
	g.lane = outer
}

// Param is the value of a trainable variable, which is created if the store lacks it.
// The store of a trained [Net] creates none, since a misspelt name would get random weights:
// there an op on such a parameter is an error. To add one, create it with [Graph.State] first.
func (g *Graph) Param(name string, init Init, shape ...int) Value {
	if g.err == nil && !g.store.admitsParam(name) {
		// A layer may declare parameters that prediction does not read, and that were not saved.
		return g.placeholder(&variable{name: name, absent: true}, ir.Type{Shape: slices.Clone(shape)})
	}
	v := g.declare(name, ir.Type{Shape: shape}, init)
	if v.valid() {
		v.variable.trainable = true
	}
	return v
}

// State is the value of a variable that [Descend] leaves alone, such as a
// persistent chain or a running mean. It is created if the store lacks it.
func (g *Graph) State(name string, init Init, shape ...int) Value {
	return g.declare(name, ir.Type{Shape: shape}, init)
}

func (g *Graph) declare(name string, t ir.Type, init Init) Value {
	if g.err != nil {
		return g.fail(g.err)
	}
	if err := cmp.Or(checkName(name), t.Shape.Check()); err != nil {
		return g.Errorf("variable %q: %w", name, err)
	}
	t.Shape = slices.Clone(t.Shape)
	v, err := g.store.declare(name, t, init)
	if err != nil {
		return g.fail(err)
	}
	return g.read(v)
}

func (g *Graph) read(v *variable) Value {
	if _, ok := g.reads[v]; !ok {
		g.reads[v] = g.record(&node{call: call{Op: "Variable", Name: v.name}, value: g.ops.Read(v.Buffer), variable: v})
	}
	return g.reads[v]
}

// placeholder reads a variable that has no memory, in a part of a graph that never runs.
func (g *Graph) placeholder(v *variable, t ir.Type) Value {
	if err := t.Shape.Check(); err != nil {
		return g.Errorf("%q: %w", v.name, err)
	}
	v.Type = t
	return g.read(v)
}

// Input is a variable of the program's own, which starts at zero and which
// [Program.Set] fills.
func (g *Graph) Input(name string, dtype DType, shape ...int) Value {
	return g.port(name, ir.Type{DType: ir.DType(dtype), Shape: slices.Clone(shape)})
}

// Output makes a value available to [Program.Get].
func (g *Graph) Output(name string, v Value) {
	if g.accepts("Output", v) {
		g.Assign(g.port(name, v.value.Type()), v)
	}
}

func (g *Graph) port(name string, t ir.Type) Value {
	if err := t.Shape.Check(); err != nil || g.err != nil {
		return g.Errorf("%q: %w", name, err)
	}
	if g.ports[name] != nil {
		return g.Errorf("there are two inputs or outputs named %q", name)
	}
	v, err := g.store.allocate(name, t)
	if err == nil {
		g.ports[name] = v
		err = write(v, make([]uint8, t.Bytes()))
	}
	if err != nil {
		return g.fail(err)
	}
	return g.read(v)
}

// Assign gives a variable, as [Graph.Param] or [Graph.State] returned it, a new
// value at the end of the step.
func (g *Graph) Assign(target, v Value) {
	switch {
	case !g.accepts("Assign", target, v):
	case target.variable == nil:
		g.Errorf("Assign: the target is the result of %s, not a variable", target.call.Op)
	case g.assigned[target.variable].node != nil:
		g.Errorf("Assign: %q is assigned twice", target.variable.name)
	case target.DType() != v.DType() || !slices.Equal(target.shape(), v.shape()):
		g.Errorf("Assign: %q is %v, and the value is %v", target.variable.name, target, v)
	default:
		g.assigned[target.variable] = v
		g.targets = append(g.targets, target.variable)
	}
}

// Average moves a variable that holds a running average toward a value, by a share of the
// distance. Unlike [Graph.Assign] it may be repeated in a step, as by a layer that is used twice.
// After a short phase with a batch norm, [Train] takes the averages in Predict afresh.
func (g *Graph) Average(average, v Value, share float64) {
	if !g.accepts("Average", average, v) {
		return
	}
	latest, ok := g.assigned[average.variable]
	if !ok {
		latest = average
	}
	rate := g.averagingRate
	if rate.node == nil {
		rate = g.Const(share)
	}
	delete(g.assigned, average.variable)
	g.targets = slices.DeleteFunc(g.targets, func(target *variable) bool { return target == average.variable })
	g.Assign(average, latest.Add(v.Sub(latest).Mul(rate)))
}
