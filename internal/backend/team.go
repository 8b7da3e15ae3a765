package backend

import (
	"encoding/binary"
	"slices"

	"github.com/origo/origo/internal/ir"
)

// Team is the processes, or ranks, that train one model together. All of them must
// start the same sums in the same order. A sum that fails ends them all.
type Team interface {
	Rank() int
	Size() int
	// LocalRank numbers the ranks of one machine.
	LocalRank() int
	// Start begins to add the ranks' arrays of Float32 or Int32 into each one's out.
	// Neither array may be touched until it has finished.
	Start(out, in []byte, dtype ir.DType)
	// Nudge lets unfinished sums get on, and does not wait.
	Nudge()
	// Await returns once at most the newest pending sums are unfinished.
	Await(pending int)
	Leave()
}

// Member is the inside of a device.Team, as Handle is that of a device.Device.
type Member struct{ team Team }

// NewMember wraps a team.
func NewMember(t Team) *Member { return &Member{t} }

// Team is the wrapped team.
func (m *Member) Team() Team { return m.team }

// Share is the part [from, to) of some items that falls to a rank.
func Share(t Team, items int) (from, to int) {
	return t.Rank() * items / t.Size(), (t.Rank() + 1) * items / t.Size()
}

// Tally counts votes across a team. It is reused so that a count allocates nothing.
type Tally struct{ own, total []int32 }

// Count is the number of ranks that say yes.
func (c *Tally) Count(t Team, yes bool) int {
	if c.own == nil {
		c.own, c.total = make([]int32, 1), make([]int32, 1)
	}
	c.own[0] = 0
	if yes {
		c.own[0] = 1
	}
	t.Start(Cast[byte](c.total), Cast[byte](c.own), ir.Int32)
	t.Await(0)
	return int(c.total[0])
}

// Broadcast gives every rank the message of rank 0.
func Broadcast(t Team, message []byte) []byte {
	length := broadcast(t, binary.LittleEndian.AppendUint64(nil, uint64(len(message))), 8)
	return broadcast(t, message, int(binary.LittleEndian.Uint64(length)))
}

// broadcast is a sum to which the other ranks add zeros.
func broadcast(t Team, message []byte, length int) []byte {
	own := Cast[byte](make([]int32, length/4+1))
	total := slices.Clone(own)
	if t.Rank() == 0 {
		copy(own, message)
	}
	t.Start(total, own, ir.Int32)
	t.Await(0)
	return total[:length]
}
