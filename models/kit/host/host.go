// Package host is what models do in Go, between steps: reading data, moving
// variables, and running a graph for a picture or a decision.
package host

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// Put gives a variable a shape and values, and creates it if need be.
func Put(store *engine.Store, name string, values []float32, shape ...int) error {
	if !slices.Equal(store.Shape(name), shape) {
		store.Remove(name)
	}
	store.Graph().State(name, nil, shape...)
	return store.Set(name, values)
}

// Copy makes one variable a copy of another.
func Copy(store *engine.Store, from, to string) error {
	values, err := store.Get(from)
	if err != nil {
		return err
	}
	return Put(store, to, values, store.Shape(from)...)
}

// Count is how many of the variables name(1), name(2) and so on exist.
func Count(store *engine.Store, name func(int) string) (n int) {
	for store.Shape(name(n+1)) != nil {
		n++
	}
	return n
}

// Items gives up to limit inputs as a model sees them. They are those that
// [engine.Phase.Items] would keep.
func Items(set *data.Set, limit int) (values []float32, shape []int, err error) {
	rows := make([]int32, min(limit, set.Len()))
	for i := range rows {
		rows[i] = int32(i * set.Len() / len(rows))
	}
	items, err := set.Items(context.Background(), rows)
	if err != nil {
		return nil, nil, err
	}
	values, err = numbers(items)
	return values, items.Shape(), err
}

// numbers brings pixels into [0,1], as the engine does.
func numbers(items *tensor.Dense) ([]float32, error) {
	if items.Dtype() == tensor.Float32 {
		return items.Float32s(), nil
	}
	if items.Dtype() != tensor.Uint8 {
		return nil, engine.Inputf("this model takes numbers or pixels, not %v", items.Dtype())
	}
	values := make([]float32, items.Size())
	for i, pixel := range items.Uint8s() {
		values[i] = float32(pixel) / 255
	}
	return values, nil
}

// Apply computes a function of the batch that [Items] gives.
func Apply(store *engine.Store, set *data.Set, limit int, f func(inputs engine.Value) engine.Value) ([]float32, error) {
	values, shape, err := Items(set, limit)
	if err != nil {
		return nil, err
	}
	g := store.Graph()
	g.Output("result", f(g.Input("items", engine.Float32, shape...)))
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := p.Set("items", values); err != nil {
		return nil, err
	}
	if err := p.Run(); err != nil {
		return nil, err
	}
	return p.Get("result")
}

// Repeat runs the graph of a value for some steps, and gives the value in the last.
func Repeat(ctx context.Context, result engine.Value, steps int) ([]float32, error) {
	g := result.Graph()
	g.Output("result", result)
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	for range steps {
		if err := cmp.Or(ctx.Err(), p.Run()); err != nil {
			return nil, err
		}
	}
	return p.Get("result")
}

// Pictures groups values into items of a shape.
func Pictures(values []float32, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(append([]int{len(values) / tensor.Shape(shape).TotalSize()}, shape...)...), tensor.WithBacking(values))
}

// momentItems are enough to place a mean within a hundredth of a deviation.
const momentItems = 10_000

// Moments gives, in any graph, the mean of each feature of a set [F] and the
// mean of their variances, which is 1 if all are constant.
func Moments(set *data.Set) func(*engine.Graph) (mean, variance engine.Value) {
	// The means, and then the variance.
	measure := sync.OnceValues(func() ([]float32, error) {
		values, shape, err := Items(set, momentItems)
		if err != nil {
			return nil, err
		}
		means := make([]float32, len(values)/shape[0])
		column := make([]float64, shape[0])
		total := 0.
		for j := range means {
			for i := range column {
				column[i] = float64(values[i*len(means)+j])
			}
			mean, variance := stat.PopMeanVariance(column, nil)
			means[j], total = float32(mean), total+variance
		}
		return append(means, float32(cmp.Or(total/float64(len(means)), 1))), nil
	})
	return func(g *engine.Graph) (mean, variance engine.Value) {
		moments, err := measure()
		if err != nil {
			return g.Errorf("%w", err), g.Const(1)
		}
		features := len(moments) - 1
		return g.State("input.mean", engine.Exactly(moments...), features), g.State("input.variance", engine.Exactly(moments[features]), 1)
	}
}
