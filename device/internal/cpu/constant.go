package cpu

import (
	"sync"
	"sync/atomic"

	"github.com/origo/origo/internal/backend"
)

// family is what a device shares with its forks.
type family struct {
	lastID        atomic.Uint64 // of memory
	constantBytes atomic.Int64

	mutex     sync.Mutex
	constants map[constantKey]*sharedConstant
}

// A constantKey names a [backend.Constant] in one of the layouts that kernels read.
type constantKey struct{ array, layout string }

// A sharedConstant is that array, for as long as any program of the family reads it.
type sharedConstant struct {
	region
	key   constantKey
	users int // guarded by the family's mutex

	filling sync.Mutex
	version atomic.Uint64 // of the weights that it was computed from, or 0
}

// A constantUse is a program's hold on a constant, and its own way to compute that.
type constantUse struct {
	*sharedConstant
	source  backend.Buffer
	weights []*atomic.Uint64 // the counts of their writes
	arrange arrangement      // or nil to copy
}

// An arrangement appends to a program the jobs that lay src out in dst.
type arrangement func(p *program, dst, src []float32)

// bytes is an array that a step reads or writes.
func (p *program) bytes(b backend.Buffer) []byte {
	if b.Constant == nil || b.Constant.Compute == nil {
		return p.device.bytes(b)
	}
	whole := backend.Buffer{Type: b.Constant.Whole, Constant: b.Constant}
	return p.constant(whole, "plain", whole.Bytes(), nil)[b.Offset:][:b.Bytes()]
}

func (p *program) floats(b backend.Buffer) []float32 { return backend.Cast[float32](p.bytes(b)) }

func (p *program) ints(b backend.Buffer) []int32 { return backend.Cast[int32](p.bytes(b)) }

// constant is memory that holds a layout of source at every launch. Equal layouts must be arranged alike.
func (p *program) constant(source backend.Buffer, layout string, bytes int, arrange arrangement) []byte {
	shared, err := p.hold(constantKey{source.Constant.Key, layout}, bytes)
	if err != nil {
		// Compile reports it once the step is bound, to memory that is never touched.
		p.err = err
		return make([]byte, bytes)
	}
	use := constantUse{sharedConstant: shared, source: source, arrange: arrange}
	for _, m := range source.Constant.Weights {
		use.weights = append(use.weights, p.memory[m].writes)
	}
	p.uses = append(p.uses, use)
	return shared.bytes[:bytes]
}

func (d *device) hold(key constantKey, bytes int) (*sharedConstant, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	c := d.constants[key]
	if c == nil {
		r, err := d.reserve(bytes)
		if err != nil {
			return nil, err
		}
		c = &sharedConstant{region: r, key: key}
		d.constants[key] = c
		d.constantBytes.Add(int64(len(r.bytes)))
	}
	c.users++
	return c, nil
}

func (f *family) letGo(c *sharedConstant) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	c.users--
	if c.users == 0 {
		delete(f.constants, c.key)
		f.constantBytes.Add(-int64(len(c.bytes)))
		c.release()
	}
}

// refresh computes a constant if a weight has been written since any program last did.
func (d *device) refresh(c *constantUse) error {
	// Counts only grow, so their sum changes if any does.
	version := uint64(1)
	for _, writes := range c.weights {
		version += writes.Load()
	}
	if c.version.Load() == version {
		return nil
	}
	c.filling.Lock()
	defer c.filling.Unlock()
	if c.version.Load() == version {
		return nil
	}
	source := c.source
	if constant := source.Constant; constant.Compute != nil {
		memory, err := d.Alloc(constant.Whole.Bytes())
		if err != nil {
			return err
		}
		defer d.Free(memory)
		source.Memory = memory
		if err := constant.Compute(backend.Buffer{Memory: memory, Type: constant.Whole}); err != nil {
			return err
		}
	}
	if c.arrange == nil {
		copy(c.bytes, d.bytes(source))
	} else {
		p := &program{device: d}
		c.arrange(p, backend.Cast[float32](c.bytes), backend.Cast[float32](d.bytes(source)))
		p.run()
	}
	c.version.Store(version)
	return nil
}
