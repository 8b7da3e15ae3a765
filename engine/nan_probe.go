package engine

import (
	"fmt"
	"go/token"
	"math"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// probes watch each value of a step's graph, to tell which op first made one that is not finite.
type probes struct {
	graph *Graph
	of    map[*node]*probe
	// isBusy keeps a probe's own ops from being probed.
	isBusy bool
}

type probe struct {
	// summary is a scalar: NaN if any element is, or else infinite if any is.
	summary Value
	port    *variable // where it is written, if some assignment needs the value
	result  [1]float32

	callers []uintptr
	forward *node // whose derivative the value is part of, if any
}

// newProbes must be called before the graph has any op. A probe follows its value at
// once, so that the value's memory is free as soon as it would have been.
func newProbes(g *Graph) *probes {
	p := &probes{graph: g, of: map[*node]*probe{}}
	g.observer = p.attach
	return p
}

func (p *probes) attach(n *node) {
	x := Value{n}
	isData := n.variable != nil && p.graph.store.variables[n.variable.name] != n.variable
	if p.isBusy || isData || !x.valid() || x.DType() != Float32 {
		return
	}
	p.isBusy = true
	count := len(p.graph.nodes)
	// Scaled so far down, no sum of finite squares overflows.
	summary := x.Scale(1e-30).Square().Sum()
	// Nothing is differentiated through a probe, and it should not count towards the graph's limit.
	p.graph.nodes = p.graph.nodes[:count]
	p.isBusy = false

	callers := make([]uintptr, 64)
	p.of[n] = &probe{summary: summary, callers: callers[:runtime.Callers(3, callers)], forward: p.graph.differentiating}
}

// connect gives a port to the probe of each value that an assignment needs. The rest are never computed.
func (p *probes) connect() {
	g := p.graph
	g.observer = nil
	var assigned []*node
	for _, target := range g.targets {
		assigned = append(assigned, g.assigned[target].node)
	}
	for _, n := range ancestors(assigned, func(*node) bool { return true }) {
		if own := p.of[n]; own != nil && own.summary.valid() {
			count := len(g.nodes)
			port := g.private(own.summary.value.Type())
			g.Assign(port, own.summary)
			g.nodes = g.nodes[:count]
			own.port = port.variable
		}
	}
}

// ancestors lists, in the order they were made, those of some nodes that pass a test, and
// those of their arguments that do, and so on.
func ancestors(nodes []*node, passes func(*node) bool) []*node {
	var found []*node
	seen := map[*node]bool{}
	for pending := slices.Clone(nodes); len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n == nil || seen[n] || !passes(n) {
			continue
		}
		seen[n] = true
		found = append(found, n)
		for _, arg := range n.args {
			pending = append(pending, arg.node)
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return a.id - b.id })
	return found
}

func (p *probes) result(n *node) float64 {
	if own := p.of[n]; own != nil {
		return float64(own.result[0])
	}
	return 0
}

func (p *probes) isNaN(n *node) bool { return math.IsNaN(p.result(n)) }

func (p *probes) isInfinite(n *node) bool { return math.IsInf(p.result(n), 0) }

// A finding is the cause of a failure, in words. It ends the replay that found it.
type finding struct{ cause string }

func (f *finding) Error() string { return f.cause }

// inspect returns a [finding] if the last run assigned a variable a value that is not finite. It works back
// from there, so it passes over the -Inf of a mask, and the NaN in a branch that was not selected.
func (p *probes) inspect() error {
	for _, own := range p.of {
		if own.port == nil {
			continue
		}
		if err := read(own.result[:], own.port); err != nil {
			return err
		}
	}
	var assigned []*node
	for _, target := range p.graph.targets {
		if p.graph.store.variables[target.name] == target {
			assigned = append(assigned, p.graph.assigned[target].node)
		}
	}
	if chain := ancestors(assigned, p.isNaN); len(chain) > 0 {
		cause := "the first NaN came from " + p.describe(chain[0])
		for i, arg := range chain[0].args {
			if overflows := ancestors([]*node{arg.node}, p.isInfinite); len(overflows) > 0 {
				cause += fmt.Sprintf("\nits argument %d held an infinity from %s", i+1, p.describe(overflows[0]))
			}
		}
		return &finding{cause}
	}
	if chain := ancestors(assigned, p.isInfinite); len(chain) > 0 {
		return &finding{"the first infinity came from " + p.describe(chain[0])}
	}
	return nil
}

// describe names an op, with all that is known of where it is in the model.
func (p *probes) describe(n *node) string {
	if n.variable != nil {
		return fmt.Sprintf("the variable %q", n.variable.name)
	}
	text := n.call.Op
	if len(n.args) > 0 {
		text += fmt.Sprintf(" of %v", n.args)
	}
	for p.of[n] != nil && p.of[n].forward != nil {
		n = p.of[n].forward
		text += ", in the gradient of " + n.call.Op
	}
	if p.of[n] == nil {
		return text
	}
	site := siteOf(p.of[n].callers)
	if site.isOptimizer {
		return text + ", in the optimizer"
	}
	if site.function != "" && !strings.HasSuffix(site.function, "."+n.call.Op) {
		text += ", in " + site.function
	}
	if layer := latestLayer(n); layer != "" {
		text += fmt.Sprintf(", at or after the layer %q", layer)
	}
	return text + site.line
}

// latestLayer names the last parameter that a value depends on, without an ending such as ".weight".
func latestLayer(n *node) string {
	for _, earlier := range slices.Backward(ancestors([]*node{n}, func(*node) bool { return true })) {
		if v := earlier.variable; v != nil && v.trainable {
			return strings.TrimSuffix(v.name, path.Ext(v.name))
		}
	}
	return ""
}

// A site is the place in the source that made an op.
type site struct {
	// function is the outermost of the engine's and the layers' public ones, such as "layers.LayerNorm".
	function string
	// line is like that of userLine.
	line        string
	isOptimizer bool
}

func siteOf(callers []uintptr) (s site) {
	module := path.Dir(reflect.TypeFor[Graph]().PkgPath()) + "/"
	frames := runtime.CallersFrames(callers)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name, isOurs := strings.CutPrefix(frame.Function, module)
		switch {
		case strings.HasPrefix(name, "engine.Optimizer."):
			s.isOptimizer = true
		case strings.HasPrefix(name, "engine.(*phaseRun)."), isOurs && strings.HasPrefix(name, "models/"):
			return s
		case !isLibrary(frame):
			s.line = fmt.Sprintf(" (at %s:%d)", path.Base(frame.File), frame.Line)
			return s
		case token.IsExported(strings.TrimPrefix(path.Ext(name), ".")):
			s.function = name
		}
	}
	return s
}
