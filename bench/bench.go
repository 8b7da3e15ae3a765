// Package bench times a step of any model, or of a fixed workload, and profiles it op by op.
// A training step is timed inside [engine.Train], so it is the very step that training runs.
package bench

import (
	"cmp"
	"context"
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
	Case string `json:"case"`
	// Phase is set by [Train] alone.
	Phase     string  `json:"phase,omitempty"`
	Device    string  `json:"device"`
	MsPerStep float64 `json:"ms_per_step"` // the median
	GFLOPS    float64 `json:"gflops"`
	// AllocsPerStep is the mean number of heap allocations in the whole process,
	// rounded down as go test does, since the runtime makes a few of its own.
	AllocsPerStep int `json:"allocs_per_step"`
	// Profile is set if [Options] ask for it. It lists every op of a step, longest first.
	Profile []Op `json:"profile,omitempty"`
}

// counting gives the result the rate of so many multiply-adds a step.
func (r Result) counting(multiplyAdds int) Result {
	r.GFLOPS = gflops(float64(multiplyAdds), r.MsPerStep)
	return r
}

func gflops(multiplyAdds, ms float64) float64 {
	if ms == 0 {
		return 0
	}
	return 2e-6 * multiplyAdds / ms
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
	// Profile goes on for as long again, timing each op. The step's own time is taken without that.
	Profile bool
	// Batch replaces a case's own batch size, or the rows of gemm's result. For [Predict] it is the number
	// of items of zeros. [Train] refuses it, since each phase has its own.
	Batch int
	// Odd chooses odd widths, image sides and class counts near the usual ones. It is for [Run] alone.
	Odd bool
}

const maxBatch = 1 << 16

func (o Options) checkBatch() error {
	if o.Batch < 0 || o.Batch > maxBatch {
		return fault.Inputf("batch is %d, and must be from 1 to %d", o.Batch, maxBatch)
	}
	return nil
}

// Run times a case, after a warm-up.
func Run(ctx context.Context, d *device.Device, name string, opts Options) (Result, error) {
	if err := opts.checkBatch(); err != nil {
		return Result{}, err
	}
	onGPU := d.Status().Name != "cpu"
	all := workloads(opts.Odd, onGPU)
	var r Result
	var err error
	i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
	switch {
	case i >= 0:
		r, err = all[i].run(ctx, d, opts)
	case name == "gemm":
		r, err = gemm(ctx, d, opts, onGPU)
	case name == "attention":
		r, err = attention(ctx, d, opts, onGPU)
	default:
		err = fault.Inputf("unknown case %q: use one of %s, attention", name, strings.Join(Cases(), ", "))
	}
	if err != nil {
		return Result{}, err
	}
	r.Case = name
	r.Phase = ""
	return r, nil
}

// epochSteps is the length of a workload's epoch.
const epochSteps = 23

func (w workload) run(ctx context.Context, d *device.Device, opts Options) (Result, error) {
	batch := cmp.Or(opts.Batch, w.batch)
	if most := ir.MaxElements / epochSteps / w.set(1).Inputs.Size(); batch > most {
		return Result{}, fault.Inputf("batch is %d, and the inputs of %s fit one array only up to %d", batch, w.name, most)
	}
	set := w.set(epochSteps * batch)
	model, err := w.model(set, batch)
	if err != nil {
		return Result{}, err
	}
	results, err := timePhases(ctx, d, model, set, engine.Options{}, opts)
	if err != nil {
		return Result{}, err
	}
	return results[0].counting(batch * w.multiplyAdds), nil
}
