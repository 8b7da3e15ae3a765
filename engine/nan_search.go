package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/runfolder"
	"github.com/origo/origo/internal/safetensors"
)

// By the time that the host sees a NaN, it has spread to the weights. But steps repeat to the
// bit, so a failed run goes back to when all was finite, finds the first bad step by
// bisection, and runs that one again with a probe on every value.

// A restorePoint is the store's variables before some step of a phase.
type restorePoint struct {
	step int
	// tensors lacks those that are all zeros. It is nil if the run's checkpoint holds them.
	tensors modelfile.Tensors
}

// capture copies the store, unless some variable is not finite.
func (r *phaseRun) capture() (point restorePoint, isFinite bool, err error) {
	point = restorePoint{r.Step, modelfile.Tensors{}}
	for name, v := range r.net.store.variables {
		values := make([]float32, v.Shape.Len())
		if err := read(values, v); err != nil {
			return point, false, err
		}
		if v.overflowed(values) {
			return point, false, nil
		}
		if slices.ContainsFunc(backend.Cast[int32](values), func(bits int32) bool { return bits != 0 }) {
			point.tensors[name] = safetensors.Tensor{Type: v.Type, Data: backend.Cast[uint8](values)}
		}
	}
	return point, true, nil
}

// remember makes the present step the one that a search would start from.
func (r *phaseRun) remember(isCheckpointed bool) error {
	if isCheckpointed && r.folder != nil && r.net.store.team == nil {
		r.lastFinite = restorePoint{step: r.Step}
		return nil
	}
	point, isFinite, err := r.capture()
	// Every rank must start a search from the same step.
	if !r.anyRank(!isFinite) {
		r.lastFinite = point
	}
	return err
}

func (r *phaseRun) rewind(point restorePoint) error {
	for name, v := range r.net.store.variables {
		contents := point.tensors[name].Data
		if len(contents) != v.Bytes() {
			contents = make([]uint8, v.Bytes())
		}
		if err := write(v, contents); err != nil {
			return err
		}
	}
	r.Step = point.step
	return nil
}

// explain adds to a failure the op that first made a value that is not finite, if there is one.
// It spoils the store. All ranks must call it together.
func (r *phaseRun) explain(ctx context.Context, failure error) error {
	_, isFinite, err := r.capture()
	if !r.anyRank(err == nil && !isFinite) {
		return failure
	}
	// A search that fails takes nothing from the first error.
	cause, err := r.searchForNaN(ctx)
	if err != nil || cause == "" {
		return failure
	}
	return fmt.Errorf("%w\n%s", failure, cause)
}

func (r *phaseRun) searchForNaN(ctx context.Context) (cause string, err error) {
	good := r.lastFinite
	if good.tensors == nil {
		if r.folder == nil || r.net.store.team != nil {
			return "", errors.New("the store was never finite")
		}
		_, good.tensors, err = readCheckpoint(r.folder.Path(runfolder.Checkpoint), os.ReadFile)
		if err != nil {
			return "", err
		}
	}
	for bad := r.Step; bad > good.step+1; {
		middle := (good.step + bad) / 2
		if err := r.replay(ctx, good, middle); err != nil {
			return "", err
		}
		point, isFinite, err := r.capture()
		if err != nil {
			return "", err
		}
		if r.anyRank(!isFinite) {
			bad = middle
		} else {
			good = point
		}
	}
	r.close()
	r.isProbed = true
	if err := r.compile(); err != nil {
		return "", err
	}
	err = r.replay(ctx, good, good.step+1)
	if found, ok := errors.AsType[*finding](err); ok {
		return fmt.Sprintf("at step %d, %s", good.step+1, found), nil
	}
	return "", err
}

// replay runs the steps from a restore point up to end again, and calls no hook.
func (r *phaseRun) replay(ctx context.Context, from restorePoint, end int) error {
	err := r.rewind(from)
	for err == nil && r.Step < end {
		err = r.runEpoch(end, func(bool) (bool, error) {
			if r.anyRank(ctx.Err() != nil) {
				return false, context.Canceled
			}
			return true, nil
		})
	}
	return err
}
