package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/fault"
)

var errOtherRank = errors.New("another rank has failed")

// divides reports whether there is a team, and enough items for each of its ranks. With
// fewer, every rank computes them all.
func (s *Store) divides(items int) bool { return s.team != nil && items >= max(2, s.team.Size()) }

// share is this rank's part of some items.
func (s *Store) share(items int) (from, to int) {
	if !s.divides(items) {
		return 0, items
	}
	return backend.Share(s.team, items)
}

// marked is x again, by way of an op that only tells the compiler how to share it.
func (g *Graph) marked(x Value, mark compile.Value) Value {
	return g.apply(call{Op: "Reshape", Ints: x.Shape()}, []Value{x}, func() (*node, error) {
		return (&node{value: mark}).derivative(func(dy Value) []Value { return []Value{dy} }), nil
	})
}

// sharedLike gives each rank the part of x that it has of another value.
func (x Value) sharedLike(other Value) Value {
	g := x.Graph()
	if !x.valid() || g.store.team == nil {
		return x
	}
	return g.marked(x, g.ops.ShareLike(x.value, other.value, g.lane))
}

// leads reports whether this is the process that keeps the run folder.
func (t *trainer) leads() bool { return t.net.store.team == nil || t.net.store.team.Rank() == 0 }

// anyRank reports whether something is so on any rank. All must ask together.
func (t *trainer) anyRank(yes bool) bool {
	if t.net.store.team == nil {
		return yes
	}
	return t.tally.Count(t.net.store.team, yes) > 0
}

// stopTogether takes the result of work that an interrupt can cut short, and stops every rank if it has on any.
func (t *trainer) stopTogether(ctx context.Context, err error) error {
	if t.anyRank(err != nil && ctx.Err() != nil) {
		return cmp.Or(err, context.Canceled)
	}
	return err
}

// shareError fails every rank if any has failed.
func (t *trainer) shareError(err error) error {
	if t.anyRank(err != nil) {
		return cmp.Or(err, errOtherRank)
	}
	return nil
}

// fromLeader gives every rank the leader's message.
func (t *trainer) fromLeader(message []byte) []byte {
	if t.net.store.team == nil {
		return message
	}
	return backend.Broadcast(t.net.store.team, message)
}

// agree fails on every rank if any has another recipe than the leader, as when their copies of the data differ.
func (t *trainer) agree() error {
	if t.net.store.team == nil {
		return nil
	}
	own, err := json.Marshal(t.Recipe)
	var leaders map[string]string
	if err == nil {
		err = json.Unmarshal(t.fromLeader(own), &leaders)
	}
	if err != nil {
		return err
	}
	key := difference(leaders, t.Recipe)
	differs := t.anyRank(key != "")
	switch {
	case key != "":
		return fault.Inputf("%s is %q on rank 0 and %q here", key, leaders[key], t.Recipe[key])
	case differs:
		return fault.Inputf("another rank has other data or settings")
	}
	return nil
}
