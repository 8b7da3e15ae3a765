package onnx

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// Load opens an ONNX file as a net, whose function "predict" takes and gives arrays by ONNX's
// names, layouts and types: see [engine.Net.Call]. It can give any inner value too.
//
// An input of floats may be float32 or float64, and one of integers or bools any type of those
// that holds the same values. Outputs of float16 and bfloat16 come as float32.
func Load(d *device.Device, path string) (*engine.Net, error) {
	m, err := Open(path)
	if err != nil {
		return nil, err
	}
	return m.load(d)
}

// load leaves the model without its weights, which the net's store then has.
func (m *Model) load(d *device.Device) (*engine.Net, error) {
	store := engine.NewStore(d, 0)
	b := &builder{model: m, g: store.Graph()}
	err := b.attempt(func() {
		for _, weight := range m.weights {
			b.constant(weight)
			weight.proto.Reset()
		}
	})
	if err != nil {
		store.Close()
		return nil, fmt.Errorf("%s: %w", m.path, err)
	}
	name := filepath.Base(m.path)
	return engine.NewImported(strings.TrimSuffix(name, filepath.Ext(name)), store, specializer{m}), nil
}

// specializer builds a model's prediction for each kind of input.
type specializer struct{ *Model }

func (m specializer) Signature() engine.Signature {
	s := engine.Signature{Inputs: map[string]engine.Port{}, Outputs: m.Outputs()}
	for i, p := range m.inputs {
		port := engine.Port{DType: engine.Int32, Shape: slices.Clone(p.Shape)}
		if m.graph.inputs[i].dtype().isFloat {
			port.DType = engine.Float32
		}
		for axis, d := range port.Shape {
			if d < 0 && axis > 0 {
				port.Shape[axis] = engine.Length
			}
		}
		s.Inputs[p.Name] = port
	}
	for name, symbol := range m.graph.symbols {
		if symbol.producer != nil && !slices.Contains(s.Outputs, name) {
			s.Hidden = append(s.Hidden, name)
		}
	}
	return s
}

// Key checks the inputs, and lists their shapes and the values of those that decide shapes.
func (m specializer) Key(inputs data.Fields) (string, error) {
	var key strings.Builder
	err := attempt(func() {
		given := slices.Sorted(maps.Keys(inputs))
		if !slices.Equal(given, slices.Sorted(slices.Values(m.inputNames()))) {
			refuse("the model takes the inputs %q, not %q", m.inputNames(), given)
		}
		for i, p := range m.inputs {
			a := newArgument(p, m.graph.inputs[i].dtype(), inputs[p.Name])
			fmt.Fprint(&key, a.shape)
			if p.DecidesShapes {
				fmt.Fprint(&key, a.words())
			}
		}
	})
	return key.String(), err
}

// A plan is what a program needs around it, on the host.
type plan struct {
	model   *Model
	outputs []string
	// fed lists the inputs that the device reads, by their place in the model.
	fed []int
	// results are the outputs that are not late, and what the late ones are computed from.
	results []result
	checks  []check
}

// A result is known already, or else is an output of the program.
type result struct {
	symbol *symbol
	dtype  *dtype
	shape  []int
	words  []word
}

// The names of a program's ports.
const checksPort = "checks"

func inputPort(i int) string  { return fmt.Sprint("input ", i) }
func resultPort(i int) string { return fmt.Sprint("result ", i) }

func (m specializer) Build(g *engine.Graph, inputs data.Fields, outputs []string) (engine.Runner, error) {
	p := &plan{model: m.Model, outputs: outputs}
	b := &builder{model: m.Model, g: g, checks: &p.checks}
	err := b.attempt(func() {
		s := b.newScope(m.graph, nil)
		p.feed(s, inputs)
		for i, target := range earlyNeeds(mapSlice(outputs, m.find)) {
			x := s.evaluate(target)
			p.results = append(p.results, result{target, x.dtype, x.shape, x.words})
			if !x.isKnown() {
				g.Output(resultPort(i), x.plain())
			}
		}
		p.outputChecks(g)
		b.stopOnError()
	})
	return p.run, err
}

func (p *plan) feed(s *scope, inputs data.Fields) {
	for i, input := range p.model.graph.inputs {
		a := newArgument(p.model.inputs[i], input.dtype(), inputs[input.name])
		if input.decides || sizeOf(a.shape) == 0 {
			s.values[input] = s.known(a.dtype, a.shape, a.words())
			continue
		}
		s.values[input] = s.fromDevice(a.dtype, s.g.Input(inputPort(i), a.dtype.onDevice(), a.shape...), nil)
		s.values[input].varies = true
		p.fed = append(p.fed, i)
	}
}

// earlyNeeds lists what some targets need of the part of the graph that is not late.
func earlyNeeds(targets []*symbol) (early []*symbol) {
	needed := reachable(targets, func(s *symbol) []*symbol {
		if !s.isLate {
			return nil
		}
		return present(s.producer.inputs)
	})
	for s := range needed {
		if !s.isLate {
			early = append(early, s)
		}
	}
	slices.SortFunc(early, func(a, b *symbol) int { return strings.Compare(a.name, b.name) })
	return early
}

func (p *plan) outputChecks(g *engine.Graph) {
	var counts []engine.Value
	for i, c := range p.checks {
		counts = append(counts, c.failures.Reshape(1))
		p.checks[i].failures = engine.Value{} // which would keep the graph alive
	}
	if counts != nil {
		g.Output(checksPort, engine.Concat(0, counts...))
	}
}

func (p *plan) run(program *engine.Program, inputs data.Fields) (outputs data.Fields, err error) {
	for _, i := range p.fed {
		input := p.model.graph.inputs[i]
		if err := setInput(program, inputPort(i), p.model.inputs[i], input.dtype(), inputs[input.name]); err != nil {
			return nil, err
		}
	}
	if err := program.Run(); err != nil {
		return nil, err
	}
	if err := p.verify(program); err != nil {
		return nil, err
	}
	outputs = data.Fields{}
	late := (&builder{model: p.model}).newScope(p.model.graph, nil)
	isAnyLate := slices.ContainsFunc(p.outputs, func(name string) bool { return p.model.graph.symbols[name].isLate })
	for i, r := range p.results {
		if r.words == nil && !isAnyLate {
			outputs[r.symbol.name], err = getTensor(program, resultPort(i), r)
		} else {
			late.values[r.symbol], err = getValue(late.builder, program, resultPort(i), r)
		}
		if err != nil {
			return nil, err
		}
	}
	err = late.attempt(func() {
		for _, name := range p.outputs {
			if outputs[name] == nil {
				x := late.evaluate(p.model.find(name))
				outputs[name] = tensorOfWords(x.dtype, x.shape, x.words)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

// verify reports the first check that failed.
func (p *plan) verify(program *engine.Program) error {
	if len(p.checks) == 0 {
		return nil
	}
	counts, err := program.Get(checksPort)
	for i, count := range counts {
		if count != 0 {
			return fault.Inputf("%v: %s", p.checks[i].node, p.checks[i].message)
		}
	}
	return err
}
