package onnx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// A plan is what a program needs around it, on the host.
type plan struct {
	model   *Model
	outputs []string
	// fed lists the inputs that the device reads, by their place in the model.
	fed []int
	// results are the outputs that are not late, and what the late ones are computed from.
	results []result
	// complaints has a message for each check.
	complaints []string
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
	b := &builder{model: m.Model, g: g, isForNet: true}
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
		p.outputChecks(g, b.checks)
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

func (p *plan) outputChecks(g *engine.Graph, checks []check) {
	var counts []engine.Value
	for _, c := range checks {
		counts = append(counts, c.failures.Reshape(1))
		p.complaints = append(p.complaints, fmt.Sprintf("%v: %s", c.node, c.message))
	}
	if counts != nil {
		g.Output(checksPort, engine.Concat(0, counts...))
	}
}

func (p *plan) run(program *engine.Program, inputs data.Fields) (data.Fields, error) {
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
	return p.finish(program)
}

// finish reads the results, and computes on the host the outputs that are late.
func (p *plan) finish(program *engine.Program) (outputs data.Fields, err error) {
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
	if len(p.complaints) == 0 {
		return nil
	}
	counts, err := program.Get(checksPort)
	for i, count := range counts {
		if count != 0 {
			return fault.Inputf("%s", p.complaints[i])
		}
	}
	return err
}
