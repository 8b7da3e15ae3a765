// Package lower turns a plan's steps into launches of the kernels in package
// kernels, and of generated ones: which kernel, on what grid, with which arguments.
// It calls no driver.
//
// A backend.Memory is the device address of its allocation.
package lower

import (
	"fmt"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Target is what the choice of kernels depends on, besides the steps.
type Target struct {
	Multiprocessors int
	// SharedBytes is the shared memory of each.
	SharedBytes int
	Precision   backend.Precision
	// Warpgroups allows Hopper's wgmma kernels.
	Warpgroups bool
	// Trusts reports whether a tensor-core kernel may be used. If not, a plain
	// one takes its place.
	Trusts func(Tuned) bool
	// Fastest picks the winner of a contest. If it is nil, the cost model's favourite runs.
	Fastest func(Contest) Tuned
	// Undeferred keeps each step's light work with that step, so that it can be timed.
	Undeferred bool

	// In a trial or a contest, every matmul takes this tile and this many parts.
	only  *tile
	parts int
}

// Plan is a lowered list of steps.
type Plan struct {
	// Launches has those of each step, which run in order on the step's lane. Light
	// work may be deferred to a later step, but not past one that another lane awaits.
	Launches [][]Launch
	// Constants is the start of the plan's workspace. Each lane's scratch follows.
	Constants []byte
}

// Steps lowers a plan, and calls reserve once for the address of its workspace.
func Steps(steps []backend.Step, target Target, reserve func(bytes int) (uint64, error)) (*Plan, error) {
	// Constants hold addresses in the workspace, so a first pass finds its size.
	sizing := builder{target: target, lanes: map[int]*lane{}}
	if _, err := sizing.plan(steps); err != nil {
		return nil, err
	}
	b := builder{target: target, lanes: map[int]*lane{}}
	bytes := roundUp(max(len(sizing.constants), 1), backend.Alignment)
	for _, s := range steps {
		if b.lanes[s.Lane] == nil {
			b.lanes[s.Lane] = &lane{scratch: uint64(bytes)}
			bytes += sizing.lanes[s.Lane].scratchBytes
		}
	}
	var err error
	b.workspace, err = reserve(bytes)
	if err != nil {
		return nil, err
	}
	for _, l := range b.lanes {
		l.scratch += b.workspace
	}
	return b.plan(steps)
}

type builder struct {
	target    Target
	workspace uint64
	constants []byte
	lanes     map[int]*lane

	// The step at hand, and what goes with it.
	current  backend.Step
	lane     *lane
	launches []Launch
}

type lane struct {
	pending                   []launchBatch
	scratch                   uint64
	scratchUsed, scratchBytes int
}

// mostHeldScratch bounds the bytes of scratch that deferred work keeps from being used again.
const mostHeldScratch = 256 << 20

func (b *builder) plan(steps []backend.Step) (*Plan, error) {
	awaited, last := map[int]bool{}, map[int]int{}
	for i, step := range steps {
		last[step.Lane] = i
		for _, earlier := range step.After {
			awaited[earlier] = true
		}
	}
	plan := new(Plan)
	for i, step := range steps {
		if b.lanes[step.Lane] == nil {
			b.lanes[step.Lane] = new(lane)
		}
		b.current, b.lane, b.launches = step, b.lanes[step.Lane], nil
		if len(b.lane.pending) == 0 {
			b.lane.scratchUsed = 0
		}
		if err := b.step(step); err != nil {
			return nil, err
		}
		if b.target.Undeferred || awaited[i] || last[step.Lane] == i || b.lane.scratchUsed > mostHeldScratch {
			b.flush(len(b.lane.pending))
		}
		plan.Launches = append(plan.Launches, b.launches)
	}
	plan.Constants = b.constants
	return plan, nil
}

// lowerings add the launches of a step of each kind. Each file adds its own.
var lowerings = map[ir.Kind]func(*builder, backend.Step){
	ir.AllReduce: handWritten(func(*builder, backend.Step) []Launch { return nil }), // NCCL brings its own kernel
}

// handWritten is the lowering of a kind that has no generated code.
func handWritten(launches func(*builder, backend.Step) []Launch) func(*builder, backend.Step) {
	return func(b *builder, s backend.Step) { b.run(footprintOf(s), launches(b, s)...) }
}

// single is handWritten for one launch that needs only the step.
func single(launch func(backend.Step) Launch) func(*builder, backend.Step) {
	return handWritten(func(_ *builder, s backend.Step) []Launch { return []Launch{launch(s)} })
}

func (b *builder) step(s backend.Step) error {
	lower, ok := lowerings[s.Kind]
	if !ok {
		return fmt.Errorf("no CUDA kernel for %v", s.Kind)
	}
	if s.Shape.Len() > 0 {
		lower(b, s)
	}
	return nil
}

// The block shapes of kernels/common.cuh.
const (
	warpSize    = 32
	flatThreads = 256
)

// flat launches a plain kernel with at least the given number of threads.
func flat(source, name string, threads int, arguments ...Argument) Launch {
	return Launch{
		Kernel:    Kernel{source + ".plain", name},
		Grid:      [3]int{ceilDiv(threads, flatThreads), 1, 1},
		Threads:   flatThreads,
		Arguments: arguments,
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func roundUp(a, b int) int { return ceilDiv(a, b) * b }
