package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// transform applies a layer, or says why it does not fit x. The engine would
// refuse it too, but without the file's line.
type transform func(x engine.Value) (engine.Value, error)

// layerTypes make each type of layer from its keys. The activations are types too.
var layerTypes = map[string]func(*table, *names) transform{
	"dense": dense, "conv": conv, "inception": inception, "flatten": plain(layers.Flatten),
	"max_pool": pool(engine.Value.MaxPool, maxWhole), "avg_pool": pool(layers.AvgPool, maxWhole),
	"stochastic_pool": pool(layers.StochasticPool, maxStochastic), "global_avg_pool": globalAvgPool,
	"lrn": lrn, "batch_norm": norm(layers.BatchNorm, "bn"), "layer_norm": norm(layers.LayerNorm, "ln"),
	"dropout": dropout, "random_crop": randomCrop, "distort": distort,
}

var activations = map[string]func(engine.Value) engine.Value{
	"relu": engine.Value.ReLU, "sigmoid": engine.Value.Sigmoid, "tanh": engine.Value.Tanh, "softplus": engine.Value.Softplus,
}

func readLayer(t *table, n *names) transform {
	t.require("type")
	kind := t.choice("type", "", slices.Concat(slices.Sorted(maps.Keys(layerTypes)), slices.Sorted(maps.Keys(activations))))
	if kind == "" {
		// Without a type, no other key can be judged.
		t.children = nil
		return nil
	}
	t.title = "the " + kind + " layer"
	if activation, ok := activations[kind]; ok {
		return plain(activation)(t, n)
	}
	return layerTypes[kind](t, n)
}

// plain is a layer that has no keys, and fits anything.
func plain(f func(engine.Value) engine.Value) func(*table, *names) transform {
	return func(*table, *names) transform {
		return func(x engine.Value) (engine.Value, error) { return f(x), nil }
	}
}

func readActivation(t *table) func(engine.Value) engine.Value {
	activation, ok := activations[t.choice("activation", "none", append(slices.Sorted(maps.Keys(activations)), "none"))]
	if ok {
		return activation
	}
	return func(x engine.Value) engine.Value { return x }
}

func dense(t *table, n *names) transform {
	units := t.size("units")
	activation := readActivation(t)
	name := n.read(t, "fc")
	return func(x engine.Value) (engine.Value, error) {
		x = layers.Flatten(x)
		if err := within(maxWeights, "weights", units, x.Dim(1)); err != nil {
			return x, err
		}
		if err := within(maxValues, "values in a batch", x.Dim(0), units); err != nil {
			return x, err
		}
		return activation(layers.Dense(x, name, units)), nil
	}
}

func conv(t *table, n *names) transform {
	filters := t.size("filters")
	size := t.size("size")
	opts := engine.ConvOptions{Stride: t.whole("stride", 1, 1), Pad: t.whole("pad", 0, 0), Groups: t.whole("groups", 1, 1)}
	activation := readActivation(t)
	name := n.read(t, "conv")
	t.check("groups", filters%opts.Groups == 0, "a divisor of filters")
	return func(x engine.Value) (engine.Value, error) {
		if err := slides(x, size, opts.Stride, opts.Pad, filters); err != nil {
			return x, err
		}
		if x.Dim(3)%opts.Groups != 0 {
			return x, fmt.Errorf("%d channels do not make %d groups", x.Dim(3), opts.Groups)
		}
		if err := within(maxWeights, "weights", filters, x.Dim(3)/opts.Groups, size, size); err != nil {
			return x, err
		}
		return activation(layers.Conv(x, name, filters, size, opts)), nil
	}
}

func inception(t *table, n *names) transform {
	w := layers.InceptionWidths{
		Conv1: t.size("conv1"), Reduce3: t.size("reduce3"), Conv3: t.size("conv3"), Reduce5: t.size("reduce5"), Conv5: t.size("conv5"), Pool: t.size("pool"),
	}
	name := n.read(t, "inception")
	return func(x engine.Value) (engine.Value, error) {
		if err := cmp.Or(
			slides(x, 1, 1, 0, max(w.Conv1+w.Conv3+w.Conv5+w.Pool, w.Reduce3, w.Reduce5)),
			within(maxWeights, "weights", x.Dim(-1), w.Conv1+w.Reduce3+w.Reduce5+w.Pool),
			within(maxWeights, "weights", w.Reduce3, w.Conv3, 3, 3),
			within(maxWeights, "weights", w.Reduce5, w.Conv5, 5, 5),
		); err != nil {
			return x, err
		}
		return layers.Inception(x, name, w), nil
	}
}

// maxStochastic bounds the side of a stochastic pooling, which makes ops for each pixel of its window.
const maxStochastic = 8

func pool(f func(engine.Value, int, engine.PoolOptions) engine.Value, maxSize int) func(*table, *names) transform {
	return func(t *table, _ *names) transform {
		size := t.whole("size", 2, 1)
		opts := engine.PoolOptions{Stride: t.whole("stride", size, 1), Pad: t.whole("pad", 0, 0)}
		t.check("size", size <= maxSize, fmt.Sprint("at most ", maxSize))
		t.check("pad", 2*opts.Pad <= size, "at most half of size")
		return func(x engine.Value) (engine.Value, error) {
			if err := slides(x, size, opts.Stride, opts.Pad, x.Dim(-1)); err != nil {
				return x, err
			}
			return f(x, size, opts), nil
		}
	}
}

func globalAvgPool(*table, *names) transform {
	return onImages(func(x engine.Value) engine.Value { return x.Mean(1, 2) })
}

// onImages is a layer that fits images of any size.
func onImages(f func(engine.Value) engine.Value) transform {
	return func(x engine.Value) (engine.Value, error) {
		if len(x.Shape()) != 4 {
			return x, errNotImages
		}
		return f(x), nil
	}
}

func norm(f func(engine.Value, string) engine.Value, prefix string) func(*table, *names) transform {
	return func(t *table, n *names) transform {
		activation := readActivation(t)
		name := n.read(t, prefix)
		return func(x engine.Value) (engine.Value, error) { return activation(f(x, name)), nil }
	}
}

func lrn(t *table, _ *names) transform {
	size := t.whole("size", 5, 1)
	k := t.number("k", 2, positive)
	alpha := t.number("alpha", 1e-4, positive)
	beta := t.number("beta", 0.75, positive)
	t.check("size", size%2 == 1, "odd")
	return func(x engine.Value) (engine.Value, error) { return x.LRN(size, k, alpha, beta), nil }
}

func dropout(t *table, _ *names) transform {
	rate := t.number("rate", 0.5, fraction)
	return func(x engine.Value) (engine.Value, error) { return layers.Dropout(x, rate), nil }
}

func randomCrop(t *table, n *names) transform {
	size := t.whole("size", 0, 1)
	opts := layers.CropOptions{Pad: t.whole("pad", 0, 0), Mirror: t.flag("mirror")}
	checkFirst(t, n)
	return func(x engine.Value) (engine.Value, error) {
		if err := slides(x, max(size, 1), 1, opts.Pad, x.Dim(-1)); err != nil {
			return x, err
		}
		if size == 0 {
			return layers.RandomCrop(x, x.Dim(1), x.Dim(2), opts), nil
		}
		if err := within(maxValues, "values in a batch", x.Dim(0), size, size, x.Dim(3)); err != nil {
			return x, err
		}
		return layers.RandomCrop(x, size, size, opts), nil
	}
}

func distort(t *table, n *names) transform {
	opts := layers.DistortOptions{
		Rotate:  t.number("rotate", 0, span{0, 180, "a number of degrees from 0 to 180"}),
		Stretch: t.number("stretch", 0, fraction), Shear: t.number("shear", 0, fraction), Shift: t.number("shift", 0, fraction),
		Elastic: t.number("elastic", 0, fraction), Spare: t.number("spare", 0, fraction),
	}
	t.check("type", opts != layers.DistortOptions{Spare: opts.Spare}, "given some rotate, stretch, shear, shift or elastic")
	checkFirst(t, n)
	return onImages(func(x engine.Value) engine.Value { return layers.Distort(x, opts) })
}

// checkFirst refuses a layer with no derivative after any that has weights.
func checkFirst(t *table, n *names) {
	t.check("type", len(n.owners) == 0, "ahead of every layer with weights, since no gradient passes through it")
}

var errNotImages = errors.New("it takes images, of height, width and channels")

// slides checks that a square window can slide over images, and give so many channels.
func slides(x engine.Value, size, stride, pad, channels int) error {
	if len(x.Shape()) != 4 {
		return errNotImages
	}
	spareY, spareX := x.Dim(1)+2*pad-size, x.Dim(2)+2*pad-size
	if min(spareY, spareX) < 0 {
		return fmt.Errorf("its size, %d, is more than an image with its padding", size)
	}
	return within(maxValues, "values in a batch", x.Dim(0), spareY/stride+1, spareX/stride+1, channels)
}

const (
	// maxWeights in a layer take a gigabyte. More is a typo, which would exhaust memory before any error.
	maxWeights = 1 << 28
	// maxValues is the engine's bound on an array.
	maxValues = math.MaxInt32
)

func within(limit float64, what string, dims ...int) error {
	count := 1.0
	for _, d := range dims {
		count *= float64(d)
	}
	if count > limit {
		return fmt.Errorf("it would have %.0f %s, and may have %.0f", count, what, limit)
	}
	return nil
}
