package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/runfolder"
)

// Net is a model with its weights, on a device. One goroutine may use it at a time.
type Net struct {
	header   header
	store    *Store
	programs programCache
	// specializer, if set, builds "predict", of which the header has only the signature.
	specializer Specializer
}

// variables lists what the functions read, and what the model keeps besides, as far
// as its rules and pauses have created that.
func (n *Net) variables() []string {
	names := (*modelfile.Header)(&n.header).Variables()
	for _, name := range n.header.Kept {
		if n.store.variables[name] != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkKept is for when nothing is left to run that could create a variable.
func (n *Net) checkKept() error {
	for _, name := range n.header.Kept {
		if n.store.variables[name] == nil {
			return fault.Inputf("Model.Keep names %q, which no phase creates: correct the name, or take it out", name)
		}
	}
	return nil
}

func (n *Net) countParameters() {
	n.header.Parameters = 0
	for _, name := range n.variables() {
		if v := n.store.variables[name]; v != nil && v.trainable {
			n.header.Parameters += v.Shape.Len()
		}
	}
}

// Load opens a saved model: a file, or the folder of a finished run.
func Load(d *device.Device, path string) (*Net, error) {
	if err := runfolder.Dir(path).CheckFinished(); err != nil {
		return nil, err
	}
	return load(d, runfolder.ModelPath(path), modelfile.ReadFile)
}

// LoadFS opens a model file in a file system, such as an embedded one.
func LoadFS(d *device.Device, fsys fs.FS, name string) (*Net, error) {
	return load(d, name, func(name string) ([]byte, error) { return fs.ReadFile(fsys, name) })
}

func load(d *device.Device, path string, readFile func(string) ([]byte, error)) (*Net, error) {
	h, tensors, err := readSaved(path, readFile)
	if err != nil {
		return nil, err
	}
	n := &Net{header: h, store: NewStore(d, 0)}
	n.header.Run = nil
	if err := n.store.load(tensors); err != nil {
		n.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	n.store.sealed = true
	for _, f := range h.Functions {
		for _, node := range f.Nodes {
			if v := n.store.variables[node.Name]; v != nil && node.Param {
				v.trainable = true
			}
		}
	}
	return n, nil
}

// Save writes the net's functions and their variables to one safetensors file, atomically.
func (n *Net) Save(path string) error {
	if err := cmp.Or(n.store.check(), n.needRecordedCalls("saved")); err != nil {
		return err
	}
	names := n.variables()
	for _, name := range names {
		if n.store.variables[name] == nil {
			return fault.Inputf("the model cannot be saved: its variable %q has been removed", name)
		}
	}
	return n.store.save(path, n.header, names)
}

// Info describes the model.
func (n *Net) Info() Info { return n.header.info() }

// KeepsItemsApart reports whether it has been checked that an item's prediction does not depend on
// the rest of its batch. Training checks that, but not for an imported net or in the first file format.
func (n *Net) KeepsItemsApart() bool { return !n.Imported() && !n.header.MayMixItems }

// Store holds the model's variables, for building further graphs on them.
func (n *Net) Store() *Store { return n.store }

// Fork gives a net that another goroutine may use at the same time. It shares
// this one's weights, which must be on the CPU and outlive it, and computes on
// the thread that calls it.
func (n *Net) Fork() (*Net, error) {
	if err := n.store.check(); err != nil {
		return nil, err
	}
	forker, ok := n.store.device.Backend().(backend.Forker)
	if !ok {
		return nil, errors.New("only a net on the CPU can be forked")
	}
	handle := backend.NewHandle(forker.Fork(), n.store.device.Settings())
	return &Net{header: n.header, specializer: n.specializer, store: n.store.borrow(handle, n.variables(), 0)}, nil
}

// borrow makes a store that uses some of this one's variables, and has its own seed and random clock.
func (s *Store) borrow(device *backend.Handle, names []string, seed uint64) *Store {
	borrower := &Store{device: device, seed: seed, variables: map[string]*variable{}, owner: s, sealed: true}
	for _, name := range names {
		if v, ok := s.variables[name]; ok {
			borrower.variables[name] = &variable{Buffer: v.Buffer, device: device.Backend(), name: name, trainable: v.trainable, origin: v}
		}
	}
	return borrower
}

// Close frees the model. The device that it was given stays open.
func (n *Net) Close() {
	n.programs.close()
	n.store.Close()
	if n.store.owner != nil {
		// A fork has its device to itself, and a CPU has nothing to fail at.
		_ = (*device.Device)(n.store.device).Close()
	}
}
