// Package testteam runs the ranks of a team as goroutines, for tests that need no MPI.
package testteam

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Run calls f for each rank, side by side, with a CPU of its own. It gives what each returned.
func Run[T any](t testing.TB, size int, f func(d *device.Device, rank int) T) []T {
	t.Helper()
	ranks := make([]*rank, size)
	for i := range ranks {
		ranks[i] = &rank{t: t, number: i, all: ranks}
		for range size {
			ranks[i].inboxes = append(ranks[i].inboxes, make(chan []byte, maxPending))
		}
	}
	results := make([]T, size)
	var running sync.WaitGroup
	for i, r := range ranks {
		running.Go(func() {
			d, err := device.Open("cpu", device.Options{Threads: 1, Team: (*device.Team)(backend.NewMember(r))})
			if err == nil {
				results[i] = f(d, i)
				err = d.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	return results
}

const maxPending = 1024

// rank finishes a sum as late as it may, and spoils its result until then.
type rank struct {
	t       testing.TB
	number  int
	all     []*rank
	inboxes []chan []byte // by sender
	pending []sum
}

type sum struct {
	out, in, sent []byte
	dtype         ir.DType
}

func (r *rank) Rank() int      { return r.number }
func (r *rank) LocalRank() int { return r.number }
func (r *rank) Size() int      { return len(r.all) }
func (r *rank) Nudge()         {}
func (r *rank) Leave()         {}

func (r *rank) Start(out, in []byte, dtype ir.DType) {
	s := sum{out, in, slices.Clone(in), dtype}
	for _, other := range r.all {
		other.inboxes[r.number] <- s.sent
	}
	copy(out, slices.Repeat([]byte{0xFF}, len(out)))
	r.pending = append(r.pending, s)
}

func (r *rank) Await(pending int) {
	for ; len(r.pending) > pending; r.pending = r.pending[1:] {
		s := r.pending[0]
		if !slices.Equal(s.in, s.sent) {
			r.t.Errorf("rank %d changed the terms of an unfinished sum", r.number)
		}
		clear(s.out)
		for _, inbox := range r.inboxes {
			select {
			case term := <-inbox:
				if len(term) != len(s.out) {
					r.t.Fatalf("a sum of %d bytes meets one of %d", len(s.out), len(term))
				}
				if s.dtype == ir.Int32 {
					add[int32](s.out, term)
				} else {
					add[float32](s.out, term)
				}
			case <-time.After(time.Minute):
				r.t.Fatalf("rank %d waits for a sum that another has not started", r.number)
			}
		}
	}
}

func add[T float32 | int32](total, term []byte) {
	sums := backend.Cast[T](total)
	for i, v := range backend.Cast[T](term) {
		sums[i] += v
	}
}
