//go:build cuda

package cuda

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"
	"gorgonia.org/cu"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
)

// fastest gives the winner of a contest on this model of card, which it times only once.
// Every entrant gives the same bits, so a lost, stale or damaged record costs only speed.
func (g *gpu) fastest(c lower.Contest) (lower.Tuned, error) {
	if winner, known := g.winners[c.String()]; known {
		return winner, nil
	}
	path := g.recordOf(c)
	name, _ := os.ReadFile(path)
	winner := slices.IndexFunc(c.Entrants, func(e lower.Tuned) bool { return e.String() == string(name) })
	if winner < 0 {
		times, err := g.timeEntrants(c)
		switch {
		case errors.Is(err, errOutOfMemory):
			winner = 0
		case err != nil:
			return c.Entrants[0], fmt.Errorf("timing %v: %w", c.Entrants, err)
		default:
			winner = slices.Index(times, slices.Min(times))
			remember(path, c.Entrants[winner].String())
		}
	}
	g.winners[c.String()] = c.Entrants[winner]
	return c.Entrants[winner], nil
}

// recordOf names the file for a contest's winner, unless the user has no folder for caches.
// A file each lets any number of processes share the folder without a lock.
func (g *gpu) recordOf(c lower.Contest) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	ptx, _ := g.library.ptx(c.Entrants[0].Kernel().Module) // if it is missing, the launch says so
	key := sha256.Sum256([]byte(g.info.Description + c.String() + ptx))
	return filepath.Join(cache, "origo", "tiles", fmt.Sprintf("%x", key[:16]))
}

// remember does what it can, as a container's file system may be read-only.
func remember(path, winner string) {
	if path != "" && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = atomicwriter.WriteFile(path, []byte(winner), 0o644)
	}
}

const (
	// A short matmul is repeated within one graph, whose launch would otherwise be most of its time.
	timedNanoseconds, mostRepeats = 50e3, 8
	// The first round also wakes the card and uploads the graphs.
	timedRounds = 4
)

// timeEntrants gives the best time of each. They read the step's own inputs, whatever
// those hold now, and write to fresh memory.
func (g *gpu) timeEntrants(c lower.Contest) ([]float64, error) {
	for i := range c.Step.Out {
		memory, err := g.Alloc(c.Step.Out[i].Bytes())
		if err != nil {
			return nil, err
		}
		defer g.Free(memory)
		c.Step.Out[i].Memory, c.Step.Out[i].Offset = memory, 0
	}
	steps := slices.Repeat([]backend.Step{c.Step}, min(mostRepeats, int(math.Ceil(timedNanoseconds/c.Nanoseconds))))
	var runs []backend.Executable
	for _, entrant := range c.Entrants {
		run, err := g.instantiate(steps, c.Target(entrant))
		if err != nil {
			return nil, err
		}
		defer run.Close()
		runs = append(runs, run)
	}

	// They take turns, so that a drifting clock favours none.
	best := slices.Repeat([]float64{math.Inf(1)}, len(runs))
	for range timedRounds {
		for i, run := range runs {
			milliseconds, err := g.time(run)
			if err != nil {
				return nil, err
			}
			best[i] = min(best[i], milliseconds)
		}
	}
	return best, nil
}

func (g *gpu) time(run backend.Executable) (milliseconds float64, err error) {
	err = g.do("timing", func() error {
		var marks [2]cu.Event
		for i := range marks {
			marks[i], err = cu.MakeEvent(cu.DefaultEvent)
			if err != nil {
				return err
			}
			defer func() { _ = cu.DestroyEvent(&marks[i]) }() // which fails only once the context has
		}
		if err := cmp.Or(marks[0].Record(g.stream), run.Launch(), marks[1].Record(g.stream), marks[1].Synchronize()); err != nil {
			return err
		}
		milliseconds, err = marks[0].Elapsed(marks[1])
		return err
	})
	return milliseconds, err
}
