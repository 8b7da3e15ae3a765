//go:build cuda

package cuda

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/origo/origo/device/internal/cuda/driver"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// Join links the ranks' GPUs through NCCL, which then runs the AllReduces of their plans.
func (g *gpu) Join(team backend.Team) error {
	return g.do("joining the other ranks", func() error {
		var meeting []byte
		err := cmp.Or(g.checkUnshared(team), driver.LoadNCCL())
		if err == nil && team.Rank() == 0 {
			meeting, err = driver.NewMeeting()
		}
		if new(backend.Tally).Count(team, err != nil) > 0 {
			return cmp.Or(err, errors.New("another rank cannot start NCCL"))
		}
		g.communicator, err = driver.Meet(backend.Broadcast(team, meeting), team.Rank(), team.Size())
		if err != nil {
			return err
		}
		g.info.Team = team
		return g.connect()
	})
}

// checkUnshared refuses a GPU that another rank has too, on which NCCL may hang.
func (g *gpu) checkUnshared(team backend.Team) error {
	id, err := g.device.UUID()
	own, all := make([]byte, team.Size()*len(id)), make([]byte, team.Size()*len(id))
	copy(own[team.Rank()*len(id):], id[:])
	team.Start(all, own, ir.Int32)
	team.Await(0)
	if ranks := bytes.Count(all, id[:]); err == nil && ranks > 1 {
		return fault.Inputf("%d ranks have this GPU: start one rank for each GPU, or use the CPU", ranks)
	}
	return err
}

// connect runs a first sum. NCCL makes its connections then, which is best kept out of a capture.
func (g *gpu) connect() error {
	word := ir.Type{DType: ir.Int32}
	memory, err := g.alloc(word.Bytes())
	if err != nil {
		return err
	}
	return cmp.Or(g.communicator.Sum(uint64(memory), uint64(memory), word, g.stream), g.free(memory))
}
