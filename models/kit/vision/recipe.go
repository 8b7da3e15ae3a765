package vision

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

const (
	// fewItems is the size under which a set spares too few for validation to choose an epoch by.
	fewItems = 200
	// manyItems is the size from which a set needs no more than the usual regularisation.
	manyItems = 20_000
)

// WeightDecay is the usual 5e-4 for a large set, and more for a smaller one,
// which overfits sooner and gives the decay fewer steps to act in.
func WeightDecay(set *data.Set) float64 {
	return float64(min(max(5*manyItems/max(1, set.Len()), 5), 25)) / 10_000
}

// Sparse reports whether set holds figures on a black ground, as MNIST does: grey
// images with a third of their pixels at 0. It looks at a few, evenly spaced.
func Sparse(set *data.Set) bool {
	if set.Len() == 0 || Photos(set) {
		return false
	}
	rows := make([]int32, min(set.Len(), 64))
	for i := range rows {
		rows[i] = int32(i * set.Len() / len(rows))
	}
	items, err := set.Items(context.Background(), rows)
	switch {
	case err != nil: // training meets the same error, and reports it
		return false
	case items.Dtype() == tensor.Uint8:
		return thirdIsZero(items.Uint8s())
	case items.Dtype() == tensor.Float32:
		return thirdIsZero(items.Float32s())
	}
	return false
}

func thirdIsZero[T uint8 | float32](values []T) bool {
	zeros := 0
	for _, v := range values {
		if v == 0 {
			zeros++
		}
	}
	return 3*zeros >= len(values)
}

// ClipNorm is the bound on gradients for a net without batch norm. Pixels that are not
// sparse lie far from 0 on average, so one large step moves a unit the same way for every
// image, and can leave a layer of ReLUs off for good.
func ClipNorm(set *data.Set) float64 {
	if Sparse(set) {
		return 0
	}
	return 1
}

// KeepBest has a phase run its whole schedule, and then go back to its best epoch. Validation
// would only add noise for a large sparse set, which does not overfit, and for a very small set.
func KeepBest(set *data.Set, phase engine.Phase) engine.Phase {
	if set.Len() >= fewItems && (set.Len() < manyItems || !Sparse(set)) {
		phase.Patience = phase.Epochs
	}
	return phase
}
