package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/compile"
)

// Program is a compiled graph.
type Program struct {
	store    *Store
	compiled *compile.Program
	ports    map[string]*variable
	reads    []*variable
}

var errCompiled = errors.New("the graph has already been compiled")

// Compile finishes the graph, or returns the first mistake made in building it.
func (g *Graph) Compile() (*Program, error) {
	p := &Program{store: g.store, ports: g.ports, reads: slices.Collect(maps.Keys(g.reads))}
	err := cmp.Or(g.err, p.check())
	if err == nil {
		for _, target := range g.targets {
			target.computed = true
			g.ops.Assign(target.Buffer, g.assigned[target].value)
		}
		p.compiled, err = g.ops.Compile(g.store.device)
	}
	g.err, g.ports = errCompiled, nil
	if err != nil {
		p.Close()
		return nil, err
	}
	p.compiled.NameVariables(p.variableNames())
	return p, nil
}

// variableNames lists the model's variables that the program reads, and not the engine's own.
func (p *Program) variableNames() map[backend.Memory]string {
	names := map[backend.Memory]string{}
	for _, v := range p.reads {
		if p.store.variables[v.name] == v && !strings.HasPrefix(v.name, ownPrefix) {
			names[v.Memory] = v.name
		}
	}
	return names
}

// discard frees a graph that will not be compiled.
func (g *Graph) discard() { (&Program{ports: g.ports}).Close() }

// Run starts one step. It allocates nothing, and on a GPU it does not wait.
func (p *Program) Run() error {
	if p.compiled == nil {
		return errors.New("the program is closed")
	}
	if err := p.check(); err != nil {
		return err
	}
	return p.compiled.Launch()
}

// check fails if memory that the program uses has gone.
func (p *Program) check() error {
	if err := p.store.check(); err != nil {
		return err
	}
	for _, v := range p.reads {
		if err := v.check(); err != nil {
			return err
		}
	}
	return nil
}

// Set fills an input. It refuses a value that the input's type cannot hold.
func (p *Program) Set(name string, values []float32) error {
	return setFrom(p.store, p.ports, "input", name, values)
}

// SetInt is [Program.Set] for integers.
func (p *Program) SetInt(name string, values []int32) error {
	return setFrom(p.store, p.ports, "input", name, values)
}

// Get waits for the last step, and copies an output from the device. It refuses an Int32 that no float32 equals.
func (p *Program) Get(name string) ([]float32, error) {
	return getAs[float32](p.store, p.ports, "output", name)
}

// GetInt is [Program.Get] for integers. It refuses a Float32 that no int32 equals.
func (p *Program) GetInt(name string) ([]int32, error) {
	return getAs[int32](p.store, p.ports, "output", name)
}

// Close frees the program's memory. The store's variables stay.
func (p *Program) Close() {
	if p.compiled != nil {
		p.compiled.Close()
	}
	for _, v := range p.ports {
		v.free()
	}
	p.compiled, p.ports = nil, nil
}
