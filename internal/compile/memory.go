package compile

import (
	"math"
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// An allocation is an intermediate value's range of an arena, from the moment
// that it is written to the last that it is read.
type allocation struct {
	first, last   int
	arena         int
	offset, bytes int
}

// planMemory packs the values that live in no variable into arenas, and returns
// the arenas' sizes. Each lane has its own, so that reusing memory does not
// make one lane wait for another.
func planMemory(nodes []*Node, unpooled bool) (map[storage]*allocation, []int) {
	allocations := map[storage]*allocation{}
	var all []*allocation
	for _, n := range nodes {
		for _, in := range n.inputs {
			if t := allocations[in.storage()]; t != nil {
				t.last = max(t.last, n.moment)
			}
		}
		if n.Kind == ir.AllReduce {
			// Whatever reused its terms' memory would have to wait for it.
			allocations[n.inputs[0].storage()].last = math.MaxInt
		}
		for i, result := range n.results {
			if n.aliases[i] == nil {
				t := &allocation{first: n.moment, last: n.moment, arena: n.lane, bytes: result.Bytes()}
				if unpooled {
					t.arena = len(all)
				}
				allocations[storage{n, i}] = t
				all = append(all, t)
			}
		}
	}

	slices.SortStableFunc(all, func(a, b *allocation) int { return b.bytes - a.bytes })
	var sizes []int
	var placed []*allocation // by offset
	for _, t := range all {
		for _, other := range placed {
			contemporary := other.arena == t.arena && other.first <= t.last && t.first <= other.last
			if contemporary && other.offset < t.offset+t.bytes {
				t.offset = max(t.offset, align(other.offset+other.bytes))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, t, func(a, b *allocation) int { return a.offset - b.offset })
		placed = slices.Insert(placed, at, t)
		for len(sizes) <= t.arena {
			sizes = append(sizes, 0)
		}
		sizes[t.arena] = max(sizes[t.arena], t.offset+t.bytes)
	}
	return allocations, sizes
}

func align(bytes int) int {
	return (bytes + backend.Alignment - 1) / backend.Alignment * backend.Alignment
}

// deriveWaits makes each step wait for the steps on other lanes that it
// conflicts with. It goes by bytes rather than by values, because reused memory
// and assignments in place make hazards that the data flow does not show.
func deriveWaits(steps []backend.Step) {
	// waited[{a, b}] counts the steps up to the latest of lane b that a has waited for.
	waited := map[[2]int]int{}
	for i := range steps {
		step := &steps[i]
		for j := i - 1; j >= 0; j-- {
			lanes := [2]int{step.Lane, steps[j].Lane}
			if lanes[0] != lanes[1] && j >= waited[lanes] && backend.Conflict(step.In, step.Out, steps[j].In, steps[j].Out) {
				step.After = append(step.After, j)
				waited[lanes] = j + 1
			}
		}
	}
}
