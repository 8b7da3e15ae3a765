package bench

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
)

const (
	warmSteps, minSteps, maxSteps = 2, 5, 20_000
	// maxProfiledSteps is lower, since each keeps a time for every op.
	maxProfiledSteps = 1000
)

// A stage is what a stopwatch does with the steps that count.
type stage int

const (
	timing stage = iota
	profiling
	finished
)

// sample is one timed step.
type sample struct {
	elapsed      time.Duration
	multiplyAdds int
}

// stopwatch times steps, and then profiles some more if it is asked to. The steps that count come
// in laps. Counting allocations stops the world, so that is done only at either end of a lap.
type stopwatch struct {
	device *device.Device
	opts   Options
	// team, if set, has all ranks end a stage at the same step.
	team backend.Team
	vote backend.Tally

	stage   stage
	inLap   bool // the step under way counts
	started time.Time
	steps   int           // that have counted, in this stage
	total   time.Duration // of those

	current     sample
	samples     []sample
	work        map[*backend.Plan]int // multiply-adds
	profile     profile
	allocations uint64
	memory      runtime.MemStats
}

// startStopwatch sees every launch on the device, until stop.
func startStopwatch(d *device.Device, opts Options) *stopwatch {
	w := &stopwatch{device: d, opts: opts, samples: make([]sample, 0, maxSteps), work: map[*backend.Plan]int{}}
	(*backend.Handle)(d).Intercept(w.launch)
	return w
}

func (w *stopwatch) stop() { (*backend.Handle)(w.device).Intercept(nil) }

func (w *stopwatch) launch(p *backend.Plan) error {
	if w.inLap && w.stage == profiling {
		return w.profile.launch(p)
	}
	work, isKnown := w.work[p]
	if !isKnown {
		for _, s := range p.Steps {
			work += multiplyAdds(s)
		}
		w.work[p] = work
	}
	w.current.multiplyAdds += work
	return p.Launch()
}

// stepped is told that a step has been started, and whether the next one counts.
func (w *stopwatch) stepped(nextCounts bool) error {
	if !w.inLap && !nextCounts {
		return nil
	}
	if err := w.device.Wait(); err != nil {
		return err
	}
	w.current.elapsed = time.Since(w.started)
	if w.inLap {
		w.count(nextCounts)
	} else {
		runtime.ReadMemStats(&w.memory)
	}
	w.inLap = nextCounts && w.stage != finished
	w.current = sample{}
	w.started = time.Now()
	return nil
}

// count takes in the step that has just ended, and moves on to the next stage if it was the last.
func (w *stopwatch) count(lapGoesOn bool) {
	w.steps++
	w.total += w.current.elapsed
	most := maxProfiledSteps
	if w.stage == timing {
		w.samples = append(w.samples, w.current)
		most = maxSteps
	}
	isLast := w.steps == most || w.steps >= minSteps && w.total >= w.opts.Duration
	if w.team != nil {
		isLast = w.vote.Count(w.team, isLast) > 0
	}
	if w.stage == timing && (isLast || !lapGoesOn) {
		before := w.memory.Mallocs
		runtime.ReadMemStats(&w.memory)
		w.allocations += w.memory.Mallocs - before
	}
	switch {
	case !isLast:
	case w.stage == timing && w.opts.Profile:
		w.stage = profiling
		w.steps = 0
		w.total = 0
	default:
		w.stage = finished
	}
}

// result is that of a stopwatch that has finished. Where steps differ in size, the rate is the median step's.
func (w *stopwatch) result() Result {
	slices.SortFunc(w.samples, func(a, b sample) int { return cmp.Compare(a.elapsed, b.elapsed) })
	median := w.samples[len(w.samples)/2]
	r := Result{
		Device: w.device.Status().Name, MsPerStep: milliseconds(median.elapsed),
		AllocsPerStep: int(w.allocations) / len(w.samples), Profile: w.profile.ops(w.steps),
	}
	return r.counting(median.multiplyAdds)
}

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

// timeCalls times a function that starts a step on d.
func timeCalls(ctx context.Context, d *device.Device, opts Options, step func() error) (Result, error) {
	watch := startStopwatch(d, opts)
	defer watch.stop()
	for steps := 1; watch.stage != finished; steps++ {
		if err := cmp.Or(step(), ctx.Err()); err != nil {
			return Result{}, err
		}
		if err := watch.stepped(steps >= warmSteps); err != nil {
			return Result{}, err
		}
	}
	if len(watch.work) == 0 {
		return Result{}, fault.Inputf("the model is not on the device that was given to time it on")
	}
	return watch.result(), nil
}
