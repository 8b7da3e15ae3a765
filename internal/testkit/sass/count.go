package sass

import (
	"errors"
	"slices"
)

// A Turn counts what one thread issues on a way round a loop. An instruction under a
// predicate counts as if it ran. Where no single iteration passes all that a turn
// must, as with the two arms of an if, the turn takes several.
type Turn struct {
	Instructions int
	MMAs         int // HMMA and HGMMA
	WideCopies   int // asynchronous copies of 16 bytes
	LoadedBytes  int // from global memory
	StoredBytes  int // to global memory
}

// PerMMA returns the instructions for each matrix instruction.
func (t Turn) PerMMA() float64 { return float64(t.Instructions) / float64(t.MMAs) }

// Per16Bytes returns the instructions for each 16 bytes loaded or stored.
func (t Turn) Per16Bytes() float64 {
	return 16 * float64(t.Instructions) / float64(t.LoadedBytes+t.StoredBytes)
}

// MainLoop finds the outermost loop with the most matrix instructions, and returns its
// shortest turn that passes all of them and all of its 16-byte asynchronous copies.
func (k *Kernel) MainLoop() (Turn, error) {
	var main region
	for _, loop := range region(k.blocks).loops() {
		if loop.count().MMAs > main.count().MMAs {
			main = loop
		}
	}
	if main == nil {
		return Turn{}, errors.New("no loop has a matrix instruction")
	}
	walk, err := main.tour(main.having(func(in instruction) bool { return in.isMMA() || in.isWideCopy() }))
	return walk.count(), err
}

// Path returns the shortest way from the start to an exit that passes every global load
// and store. It suits a kernel without loops.
func (k *Kernel) Path() (Turn, error) {
	// An empty block that leads from each exit back to the start makes the way a turn.
	twins := map[*block]*block{}
	for _, b := range k.blocks {
		twins[b] = &block{code: b.code}
	}
	again := &block{next: []*block{twins[k.blocks[0]]}}
	var closed region
	for _, b := range k.blocks {
		for _, next := range b.next {
			twins[b].next = append(twins[b].next, twins[next])
		}
		if b.code[len(b.code)-1].opcode == "EXIT" {
			twins[b].next = append(twins[b].next, again)
		}
		closed = append(closed, twins[b])
	}
	accesses := closed.having(func(in instruction) bool { return in.loads() || in.stores() })
	walk, err := append(closed, again).tour(append(region{again}, accesses...))
	return walk.count(), err
}

// A MemoryLoop is a loop that loads or stores global memory.
type MemoryLoop struct {
	Turn           // the shortest that passes every load and store, inner loops' included
	Address   int  // of the loop's header
	Innermost bool // no loop within it loads or stores
}

// MemoryLoops returns the loops that load or store global memory, each followed by
// those within it.
func (k *Kernel) MemoryLoops() ([]MemoryLoop, error) { return k.memoryLoops(k.blocks) }

func (k *Kernel) memoryLoops(r region) ([]MemoryLoop, error) {
	var found []MemoryLoop
	for _, loop := range r.loops() {
		accesses := loop.having(func(in instruction) bool { return in.loads() || in.stores() })
		if len(accesses) == 0 {
			continue
		}
		walk, err := loop.tour(accesses)
		if err != nil {
			return nil, err
		}
		header := k.header(loop)
		inner, err := k.memoryLoops(loop.filter(func(b *block) bool { return b != header }))
		if err != nil {
			return nil, err
		}
		found = append(found, MemoryLoop{walk.count(), header.code[0].address, len(inner) == 0})
		found = append(found, inner...)
	}
	return found, nil
}

// Uses reports whether the kernel has an instruction with this opcode and modifier,
// such as HMMA and BF16.
func (k *Kernel) Uses(opcode, modifier string) bool {
	return len(region(k.blocks).having(func(in instruction) bool { return in.opcode == opcode && in.has(modifier) })) > 0
}

// having returns the blocks that have a matching instruction.
func (r region) having(matches func(instruction) bool) region {
	return r.filter(func(b *block) bool { return slices.ContainsFunc(b.code, matches) })
}

func (r region) count() Turn {
	var turn Turn
	for _, b := range r {
		for _, in := range b.code {
			turn.Instructions++
			if in.isMMA() {
				turn.MMAs++
			}
			if in.isWideCopy() {
				turn.WideCopies++
			}
			if in.loads() {
				turn.LoadedBytes += in.width()
			}
			if in.stores() {
				turn.StoredBytes += in.width()
			}
		}
	}
	return turn
}
