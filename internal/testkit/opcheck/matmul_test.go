package opcheck

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestBatchedMatMulsOfRandomShapes(t *testing.T) {
	d, random := testdevice.Open(t), rand.New(rand.NewPCG(15, 16))
	sizes := []int{1, 2, 3, 4, 8, 13, 16, 35}
	size := func() int { return sizes[random.IntN(len(sizes))] }
	for range *trials {
		batch := []int{1 + random.IntN(3), 1 + random.IntN(3), 1 + random.IntN(2)}
		// A factor lacks some of the first batch axes, and is broadcast along some of the rest.
		factor := func(rows, columns int) (shape []int, isTransposed bool) {
			shape = slices.Clone(batch[random.IntN(len(batch)+1):])
			for axis := range shape {
				if random.IntN(3) == 0 {
					shape[axis] = 1
				}
			}
			if random.IntN(2) == 0 {
				return append(shape, columns, rows), true
			}
			return append(shape, rows, columns), false
		}
		m, k, n := size(), 3+size(), size()
		a, transA := factor(m, k)
		b, transB := factor(k, n)
		c := batched(a, b, transA, transB)
		if err := c.Check(d); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
