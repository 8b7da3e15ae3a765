// Package bench times origo on fixed workloads. A model's step is timed inside
// [engine.Train], so it is the very step that training runs.
package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// Result is the speed of one case on one device.
type Result struct {
	Case      string  `json:"case"`
	Device    string  `json:"device"`
	MsPerStep float64 `json:"ms_per_step"` // the median
	GFLOPS    float64 `json:"gflops"`
	// AllocsPerStep is the mean number of heap allocations in the whole process,
	// rounded down as go test does, since the runtime makes a few of its own.
	AllocsPerStep int `json:"allocs_per_step"`
}

// Cases lists the workloads. [Run] also takes "attention", which is a part of gpt.
func Cases() []string {
	names := []string{"gemm"}
	for _, w := range workloads(false, false) {
		names = append(names, w.name)
	}
	return names
}

// Options vary a case. The zero value gives its usual size.
type Options struct {
	// Duration is about how long to time it. A few steps are timed in any case.
	Duration time.Duration
	// Batch replaces the case's own batch size, or the rows of gemm's result.
	Batch int
	// Odd chooses odd widths, image sides and class counts near the usual ones.
	Odd bool
}

const maxBatch = 1 << 16

// Run times a case, after a warm-up.
func Run(ctx context.Context, d *device.Device, name string, opts Options) (Result, error) {
	if opts.Batch < 0 || opts.Batch > maxBatch {
		return Result{}, fault.Inputf("batch is %d, and must be from 1 to %d", opts.Batch, maxBatch)
	}
	watch := newStopwatch(d, opts.Duration)
	onGPU := d.Status().Name != "cpu"
	all := workloads(opts.Odd, onGPU)
	var multiplyAdds int
	var err error
	i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
	switch {
	case i >= 0:
		multiplyAdds, err = all[i].run(ctx, watch, opts)
	case name == "gemm":
		multiplyAdds, err = gemm(ctx, watch, opts, onGPU)
	case name == "attention":
		multiplyAdds, err = attention(ctx, watch, opts, onGPU)
	default:
		err = fault.Inputf("unknown case %q: use one of %s, attention", name, strings.Join(Cases(), ", "))
	}
	if err != nil {
		return Result{}, err
	}
	return watch.result(name, multiplyAdds)
}

func (w *stopwatch) result(name string, multiplyAdds int) (Result, error) {
	if w.err != nil {
		return Result{}, w.err
	}
	slices.Sort(w.times)
	median := w.times[len(w.times)/2].Seconds()
	return Result{
		Case: name, Device: w.device.Status().Name, MsPerStep: 1000 * median, GFLOPS: 2e-9 * float64(multiplyAdds) / median,
		AllocsPerStep: int(w.allocations) / len(w.times),
	}, nil
}

const (
	warmSteps, minSteps, maxSteps = 2, 5, 20_000
	// lapSteps are timed in a row, between the ends of epochs.
	lapSteps = 20
	// An epoch is a lap, and one step more for its own bookkeeping.
	epochSteps = warmSteps + lapSteps + 1
)

// stopwatch times steps in laps. Counting allocations stops the world, so that
// is done only at either end of a lap.
type stopwatch struct {
	device          *device.Device
	duration, total time.Duration
	times           []time.Duration
	allocations     uint64
	err             error

	last     time.Time
	memory   runtime.MemStats
	finished bool
}

func newStopwatch(d *device.Device, duration time.Duration) *stopwatch {
	return &stopwatch{device: d, duration: duration, times: make([]time.Duration, 0, maxSteps)}
}

// stepped is told that a step has been started, and its position in the lap, from 1.
// The first steps of a lap are not timed.
func (w *stopwatch) stepped(position int) {
	if w.finished || position > warmSteps+lapSteps {
		return
	}
	w.err = w.device.Wait()
	if position > warmSteps {
		elapsed := time.Since(w.last)
		w.times = append(w.times, elapsed)
		w.total += elapsed
	}
	w.finished = w.err != nil || len(w.times) == maxSteps || len(w.times) >= minSteps && w.total >= w.duration
	if position == warmSteps || position == warmSteps+lapSteps || w.finished {
		before := w.memory.Mallocs
		runtime.ReadMemStats(&w.memory)
		if position > warmSteps {
			w.allocations += w.memory.Mallocs - before
		}
	}
	w.last = time.Now()
}

func (w workload) run(ctx context.Context, watch *stopwatch, opts Options) (multiplyAdds int, err error) {
	batch := cmp.Or(opts.Batch, w.batch)
	if most := ir.MaxElements / epochSteps / w.set(1).Inputs.Size(); batch > most {
		return 0, fault.Inputf("batch is %d, and the inputs of %s fit one array only up to %d", batch, w.name, most)
	}
	set := w.set(epochSteps * batch)
	model, err := w.model(set, batch)
	if err != nil {
		return 0, err
	}
	training, stop := context.WithCancel(ctx)
	defer stop()
	_, err = engine.Train(training, watch.device, model, set, engine.Options{Progress: func(p engine.Progress) {
		watch.stepped((p.Step-1)%epochSteps + 1)
		if watch.finished {
			stop()
		}
	}})
	// In a team, the first rank to have timed enough stops them all.
	if watch.finished || errors.Is(err, context.Canceled) && ctx.Err() == nil {
		err = nil
	}
	return batch * w.multiplyAdds, err
}
