package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// cachedPrograms bounds a cache, and so the memory of its programs. Predicting and
// measuring take one each for every power of two up to the batch.
const cachedPrograms = 32

// A programCache compiles functions on demand, and keeps those that were used last.
type programCache struct {
	entries []cachedProgram // the latest is last
	limit   int             // of their bytes together, or 0
}

type cachedProgram struct {
	*Program
	programKey
	run Runner // of a [Specializer]
}

type programKey struct {
	function *modelfile.Function
	outputs  []string
	sizes    modelfile.Sizes
	inputs   string // the key of a [Specializer]
}

func (c *programCache) get(store *Store, f *modelfile.Function, outputs []string, sizes modelfile.Sizes) (*Program, error) {
	entry, err := c.lookUp(store, programKey{function: f, outputs: outputs, sizes: sizes}, func() (*Program, Runner, error) {
		p, err := compileFunction(store, f, outputs, sizes)
		return p, nil, err
	})
	return entry.Program, err
}

func (c *programCache) lookUp(store *Store, key programKey, compile func() (*Program, Runner, error)) (cachedProgram, error) {
	if err := store.check(); err != nil {
		return cachedProgram{}, err
	}
	i := slices.IndexFunc(c.entries, func(e cachedProgram) bool {
		return e.function == key.function && e.sizes == key.sizes && e.inputs == key.inputs && slices.Equal(e.outputs, key.outputs)
	})
	if i >= 0 {
		entry := c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
		if entry.check() == nil {
			c.entries = append(c.entries, entry)
			return entry, nil
		}
		// A variable has been removed, and another may have taken its name.
		entry.Close()
	}
	if len(c.entries) == cachedPrograms {
		c.entries[0].Close()
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	p, run, err := compile()
	if err != nil {
		return cachedProgram{}, err
	}
	if err := c.makeRoom(p.bytes()); err != nil {
		p.Close()
		return cachedProgram{}, err
	}
	entry := cachedProgram{p, key, run}
	c.entries = append(c.entries, entry)
	return entry, nil
}

// ErrProgramLimit matches the error of a call that [Net.LimitPrograms] does not allow.
var ErrProgramLimit = errors.New("the inputs are too large")

// LimitPrograms bounds the bytes of the arrays that the net's programs keep between calls, or with 0
// lifts the bound. The oldest programs make way for a new one, and one that cannot fit is refused unrun.
func (n *Net) LimitPrograms(bytes int) { n.programs.limit = bytes }

func (c *programCache) makeRoom(bytes int) error {
	if c.limit <= 0 {
		return nil
	}
	if bytes > c.limit {
		return fault.Inputf("%w: the model needs %d MiB to compute them, and the limit is %d MiB", ErrProgramLimit, bytes>>20+1, c.limit>>20)
	}
	for _, e := range c.entries {
		bytes += e.bytes()
	}
	for bytes > c.limit {
		bytes -= c.entries[0].bytes()
		c.entries[0].Close()
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	return nil
}

// bytes counts a program's inputs, outputs and intermediate values.
func (p *Program) bytes() int {
	total := p.compiled.Bytes
	for _, port := range p.ports {
		total += port.Bytes()
	}
	return total
}

func compileFunction(store *Store, f *modelfile.Function, outputs []string, sizes modelfile.Sizes) (*Program, error) {
	g := store.Graph()
	given := slices.DeleteFunc(slices.Clone(f.Inputs), func(p modelfile.Port) bool { return p.Role == modelfile.State })
	inputs := g.feed(given, sizes)
	state := f.Ports(modelfile.State)
	for _, p := range state {
		inputs[p.Name] = g.declare(statePrefix+p.Name, p.Type(sizes), nil)
	}
	results := g.replay(f, inputs, sizes)
	for _, p := range state {
		g.Assign(inputs[p.Name], results[p.Name])
	}
	for _, name := range outputs {
		g.Output(name, results[name])
	}
	return g.compileForPrediction()
}

// compileForPrediction lets the device keep whatever depends on weights alone from one run to
// the next. The device sees every write to a weight, and then computes that again.
func (g *Graph) compileForPrediction() (*Program, error) {
	for v, read := range g.reads {
		isInput := g.ports[v.name] == v && !strings.HasPrefix(v.name, constantPrefix)
		if !isInput && g.assigned[v].node == nil && g.err == nil {
			g.ops.MarkWeight(read.value)
		}
	}
	return g.Compile()
}

// forget closes the programs of one function.
func (c *programCache) forget(f *modelfile.Function) {
	c.entries = slices.DeleteFunc(c.entries, func(e cachedProgram) bool {
		if e.function == f {
			e.Close()
		}
		return e.function == f
	})
}

func (c *programCache) close() {
	for _, e := range c.entries {
		e.Close()
	}
	c.entries = nil
}
