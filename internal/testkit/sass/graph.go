package sass

import (
	"fmt"
	"slices"
)

// A Kernel is machine code as a control-flow graph. A call counts as one instruction,
// and an indirect branch leads nowhere, since a listing does not give its targets.
type Kernel struct {
	blocks []*block // in order of address
}

// A block is a basic block.
type block struct {
	code []instruction
	next []*block
}

func newKernel(code []instruction) (*Kernel, error) {
	leaders := map[int]*block{}
	for i, in := range code {
		if target, ok := in.target(); ok {
			leaders[target] = &block{}
		}
		if i == 0 || code[i-1].opcode == "BRA" || !code[i-1].fallsThrough() {
			leaders[in.address] = &block{}
		}
	}
	var blocks []*block
	for _, in := range code {
		if leader, ok := leaders[in.address]; ok {
			blocks = append(blocks, leader)
		}
		last := blocks[len(blocks)-1]
		last.code = append(last.code, in)
	}
	for i, b := range blocks {
		last := b.code[len(b.code)-1]
		if target, ok := last.target(); ok {
			if len(leaders[target].code) == 0 {
				return nil, fmt.Errorf("the branch at %#x goes to %#x, where there is no instruction", last.address, target)
			}
			b.next = append(b.next, leaders[target])
		}
		if last.fallsThrough() && i+1 < len(blocks) {
			b.next = append(b.next, blocks[i+1])
		}
	}
	return &Kernel{blocks}, nil
}

// A region is some of a kernel's blocks, in order of address, and the edges among them.
type region []*block

func (r region) filter(keep func(*block) bool) region {
	return slices.DeleteFunc(slices.Clone(r), func(b *block) bool { return !keep(b) })
}

// A route is the shortest way to a block.
type route struct {
	length   int // in instructions, with those of the block and without those of the start
	previous *block
}

// routes returns the route to each block that can follow start, which is among them
// only if it lies on a cycle.
func (r region) routes(start *block) map[*block]route {
	inside := map[*block]bool{}
	for _, b := range r {
		inside[b] = true
	}
	routes := map[*block]route{}
	var pending []*block
	extend := func(from *block, length int) {
		for _, to := range from.next {
			known, reached := routes[to]
			if inside[to] && (!reached || length+len(to.code) < known.length) {
				routes[to] = route{length + len(to.code), from}
				pending = append(pending, to)
			}
		}
	}
	extend(start, 0)
	for i := 0; i < len(pending); i++ {
		extend(pending[i], routes[pending[i]].length)
	}
	return routes
}

// loops returns the outermost loops: the strongly connected components that have a cycle.
func (r region) loops() []region {
	reach := map[*block]map[*block]route{}
	for _, b := range r {
		reach[b] = r.routes(b)
	}
	var loops []region
	for _, first := range r {
		loop := r.filter(func(b *block) bool {
			_, there := reach[first][b]
			_, back := reach[b][first]
			return there && back
		})
		if len(loop) > 0 && loop[0] == first {
			loops = append(loops, loop)
		}
	}
	return loops
}

// header returns the first block of a loop that is entered from outside it.
func (k *Kernel) header(loop region) *block {
	outside := region(k.blocks).filter(func(b *block) bool { return !slices.Contains(loop, b) })
	for _, b := range loop {
		if slices.ContainsFunc(outside, func(from *block) bool { return slices.Contains(from.next, b) }) {
			return b
		}
	}
	return loop[0]
}
