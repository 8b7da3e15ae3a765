package opcheck

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

const (
	guardBytes = 4 * backend.Alignment
	// poison makes NaN as a float, so that a stray read shows as well as a stray write.
	poison = 0xFF
)

// guarded puts a band of poison on both sides of each allocation, and in it too,
// and checks the bands when it is freed.
type guarded struct {
	backend.Backend
	sizes  map[backend.Memory]int
	damage error
}

func (g *guarded) whole(m backend.Memory) backend.Buffer {
	return backend.Buffer{Memory: m, Type: ir.Type{DType: ir.Uint8, Shape: ir.Shape{g.sizes[m] + 2*guardBytes}}}
}

func (g *guarded) Alloc(size int) (backend.Memory, error) {
	m, err := g.Backend.Alloc(size + 2*guardBytes)
	if err != nil {
		return 0, err
	}
	g.sizes[m] = size
	return m, g.Backend.Write(g.whole(m), bytes.Repeat([]byte{poison}, size+2*guardBytes))
}

func (g *guarded) Free(m backend.Memory) {
	contents := make([]byte, g.whole(m).Bytes())
	err := g.Backend.Read(contents, g.whole(m))
	bands := slices.Concat(contents[:guardBytes], contents[len(contents)-guardBytes:])
	if err == nil && bytes.Count(bands, []byte{poison}) != len(bands) {
		err = fmt.Errorf("a kernel wrote outside a buffer of %d bytes", g.sizes[m])
	}
	g.damage = errors.Join(g.damage, err)
	delete(g.sizes, m)
	g.Backend.Free(m)
}

func inside(b backend.Buffer) backend.Buffer {
	b.Offset += guardBytes
	return b
}

func (g *guarded) Write(dst backend.Buffer, src []byte) error {
	return g.Backend.Write(inside(dst), src)
}

func (g *guarded) Read(dst []byte, src backend.Buffer) error { return g.Backend.Read(dst, inside(src)) }

func (g *guarded) Compile(steps []backend.Step) (backend.Executable, error) {
	for _, step := range steps {
		for _, buffers := range [][]backend.Buffer{step.In, step.Out} {
			for i := range buffers {
				buffers[i] = inside(buffers[i])
			}
		}
	}
	return g.Backend.Compile(steps)
}
