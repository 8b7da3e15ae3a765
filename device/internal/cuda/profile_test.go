//go:build cuda

package cuda

import (
	"slices"
	"testing"
	"time"

	"github.com/origo/origo/internal/backend"
)

func TestATimedLaunchDoesWhatALaunchDoes(t *testing.T) {
	r := openRig(t, "")
	x := r.upload(counting(1000))
	steps := towers(r, x)
	allocations := len(r.allocations)
	run := r.compile(steps...)
	timer := run.(backend.Timer)
	times := make([]time.Duration, len(steps))
	for range 2 {
		must(t, run.Launch())
		must(t, timer.LaunchTimed(times))
	}
	want := tabulate(1000, func(i int) float32 { return float32((i + 1) * 6 * 6 * 6 * 6) })
	if got := r.download(x); !slices.Equal(got, want) {
		t.Errorf("got %v...", got[:8])
	}
	run.Close()
	if left := len(r.allocations) - allocations; left != 0 {
		t.Errorf("the closed plan still has %d allocations", left)
	}
	wantError(t, timer.LaunchTimed(times), "closed")
}

// In a graph these three would share a launch. The simulator's clock counts instructions.
func TestEachStepIsChargedForItsOwnWork(t *testing.T) {
	simulate(t)
	r := openRig(t, "")
	var steps []backend.Step
	for _, size := range []int{1 << 14, 8, 1 << 16} {
		x := r.upload(counting(size))
		steps = append(steps, add(r.empty(size), x, x, 0))
	}
	times := make([]time.Duration, len(steps))
	must(t, r.compile(steps...).(backend.Timer).LaunchTimed(times))
	if times[1] == 0 || times[0] < 2*times[1] || times[2] < 2*times[0] {
		t.Errorf("a middling, a small and a large step took %v", times)
	}
}
