package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// A Session calls one of a net's functions again and again, and keeps its state on the device.
// It uses the net's weights as they are at each call. Close it before the net.
type Session struct {
	function *modelfile.Function
	batch    int
	outputs  []string
	// store has the state and the random clock, and borrows the net's variables.
	store    *Store
	programs programCache
}

const statePrefix = ownPrefix + "state/"

// Start opens a session on a function, for a size of [Batch]. Its random draws depend on the
// seed alone. Its calls give the named outputs or hidden values, or with no name every output.
func (n *Net) Start(function string, batch int, seed uint64, outputs ...string) (*Session, error) {
	if err := cmp.Or(n.store.check(), n.needRecordedCalls("run in a session")); err != nil {
		return nil, err
	}
	f, err := n.function(function)
	if err != nil {
		return nil, err
	}
	outputs, err = chooseOutputs(f, outputs)
	if err != nil {
		return nil, err
	}
	if batch < 1 {
		return nil, fault.Inputf("a session needs a batch of at least 1, not %d", batch)
	}
	return &Session{function: f, batch: batch, outputs: outputs, store: n.store.borrow(n.store.device, f.Variables(), seed)}, nil
}

// chooseOutputs checks the names, and takes none to mean every output.
func chooseOutputs(f *modelfile.Function, names []string) ([]string, error) {
	if len(names) == 0 {
		return outputNames(f), nil
	}
	known := slices.Concat(slices.Sorted(maps.Keys(f.Outputs)), slices.Sorted(maps.Keys(f.Labels)))
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fault.Inputf("the model has no output %q: use one of %s", name, strings.Join(known, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// Call runs the function once, and gives its outputs.
func (s *Session) Call(inputs data.Fields) (data.Fields, error) {
	p, err := s.run(inputs)
	if err != nil {
		return nil, err
	}
	return p.readAll(s.outputs)
}

// Run is Call for the sake of the next state. It reads nothing back, so on a GPU it does not wait.
func (s *Session) Run(inputs data.Fields) error {
	_, err := s.run(inputs)
	return err
}

func (s *Session) run(inputs data.Fields) (*Program, error) {
	arguments, sizes, err := bind(s.function, inputs, s.batch)
	if err != nil {
		return nil, err
	}
	p, err := s.programs.get(s.store, s.function, s.outputs, sizes)
	if err != nil {
		return nil, err
	}
	return p, p.runOn(arguments)
}

// Reset sets the state to zero. Random draws go on.
func (s *Session) Reset() error {
	if err := s.store.check(); err != nil {
		return err
	}
	for name, v := range s.store.variables {
		if !strings.HasPrefix(name, statePrefix) {
			continue
		}
		if err := write(v, make([]uint8, v.Bytes())); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the state and the programs.
func (s *Session) Close() {
	s.programs.close()
	s.store.Close()
}
