package engine

import (
	"bytes"
	"context"
	"math/bits"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

const prediction = modelfile.Prediction

// Predict gives the model's float32 output for each item of inputs, which must be of the
// type and shape that it was trained on. For several inputs or outputs, use [Net.Call].
func (n *Net) Predict(inputs *tensor.Dense) (*tensor.Dense, error) {
	f := n.header.predict()
	if n.Imported() && len(f.Inputs) != 1 {
		return nil, fault.Inputf("the model takes %d inputs, by name", len(f.Inputs))
	}
	if len(f.Inputs) > 1 {
		return nil, fault.Inputf("the model takes several inputs, by name: %s", describeItem(f.Inputs))
	}
	output := n.header.mainOutput()
	if output == "" {
		return nil, fault.Inputf("the model has several outputs, so name one of %q", outputNames(f))
	}
	results, err := n.callOnItems(context.Background(), f, data.Fields{f.Inputs[0].Name: inputs}, []string{output})
	if err != nil {
		return nil, err
	}
	y := results[output]
	if y.Dtype() == tensor.Int32 {
		y = tensor.New(tensor.WithShape(y.Shape()...), tensor.WithBacking(converted[float32](y.Int32s())))
	}
	return y, nil
}

func (n *Net) callOnItems(ctx context.Context, f *modelfile.Function, inputs data.Fields, outputs []string) (data.Fields, error) {
	if n.Imported() {
		return n.callSpecialized(f, inputs, outputs)
	}
	if err := checkNames(f.Inputs, inputs); err != nil {
		return nil, err
	}
	items := new(dataset)
	for _, p := range f.Inputs {
		c, err := columnOf(p.Name, inputs[p.Name])
		if err != nil {
			return nil, err
		}
		c.Target = p.Role == modelfile.Target
		items.columns = append(items.columns, c)
		items.count = items.input().count
		if c.count != items.count {
			return nil, fault.Inputf("there are %d items of %s and %d of %s", items.count, items.input().Name, c.count, c.Name)
		}
	}
	if err := items.fits(f.Inputs); err != nil {
		return nil, err
	}
	return n.gather(ctx, f, outputs, items)
}

// fits refuses items that are not those of some ports.
func (d *dataset) fits(ports []modelfile.Port) error {
	own := d.ports()
	matches := func(p modelfile.Port) bool {
		return slices.ContainsFunc(own, func(q modelfile.Port) bool {
			return p.Name == q.Name && p.DType == q.DType && p.Role == q.Role && slices.Equal(p.Shape, q.Shape)
		})
	}
	for _, p := range ports {
		if len(own) != len(ports) || !matches(p) {
			return fault.Inputf("the model takes items of %s, not %v", describeItem(ports), d)
		}
	}
	return nil
}

// gather joins the results of all batches.
func (n *Net) gather(ctx context.Context, f *modelfile.Function, outputs []string, items *dataset) (data.Fields, error) {
	joined := map[string]*column{}
	err := n.overBatches(ctx, f, outputs, items, func(_ *dataset, result *column) error {
		if joined[result.Name] == nil {
			joined[result.Name] = result
		} else {
			joined[result.Name].bytes = append(joined[result.Name].bytes, result.bytes...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	results := data.Fields{}
	for name, c := range joined {
		results[name] = tensorOf(c.batch(items.count), c.bytes)
	}
	return results, nil
}

// isBatchFirst reports whether an output or a hidden value has a row for each item.
func isBatchFirst(f *modelfile.Function, name string) bool {
	_, isOutput := f.Outputs[name]
	return isOutput || f.Labels[name].IsBatchFirst
}

// overBatches runs a function that treats each item alone, and hands each batch and each of
// its results to collect. A port that has no column stays zero.
func (n *Net) overBatches(ctx context.Context, f *modelfile.Function, outputs []string, items *dataset,
	collect func(batch *dataset, result *column) error,
) error {
	// A loaded net has the seed 0. Drawing with that gives the same results before and after saving.
	defer func(seed uint64) { n.store.seed = seed }(n.store.seed)
	n.store.seed = 0
	size := n.header.Batch
	if slices.ContainsFunc(outputs, func(name string) bool { return !isBatchFirst(f, name) }) {
		size = 1
	}
	for from := 0; from < items.count; from += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, err := items.slice(ctx, from, min(from+size, items.count))
		if err != nil {
			return err
		}
		// A short batch rides in a program for the next power of two, so that few are ever compiled.
		room := min(size, 1<<bits.Len(uint(batch.count-1)))
		p, err := n.programs.get(n.store, f, outputs, modelfile.Sizes{Batch: room})
		if err != nil {
			return err
		}
		if err := p.runOn(batch.padded(room)); err != nil {
			return err
		}
		for _, name := range outputs {
			result, err := p.readRows(name, isBatchFirst(f, name), room, batch.count)
			if err == nil {
				err = collect(batch, result)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// padded lengthens a batch with copies of its first item. Unlike zeros, that is a
// valid item, and unlike what the last batch left, it is the caller's own.
func (d *dataset) padded(room int) map[string][]byte {
	arguments := map[string][]byte{}
	for _, c := range d.columns {
		arguments[c.Name] = c.bytes
		if room > d.count {
			arguments[c.Name] = slices.Concat(c.bytes, bytes.Repeat(c.bytes[:c.itemBytes()], room-d.count))
		}
	}
	return arguments
}

// readRows reads an output for the first count items of a program with room for more.
func (p *Program) readRows(name string, isBatchFirst bool, room, count int) (*column, error) {
	port := p.ports[name]
	item := port.Shape
	if isBatchFirst {
		if len(item) == 0 || item[0] != room {
			return nil, errNoRows(name, room, port.String())
		}
		item = item[1:]
	}
	all := make([]byte, port.Bytes())
	if err := read(all, port); err != nil {
		return nil, err
	}
	field := data.Field{Name: name, DType: port.DType.String(), Shape: item}
	return &column{Field: field, count: count, bytes: all[:len(all)/room*count]}, nil
}

func errNoRows(name string, batch int, got string) error {
	return fault.Inputf("the %s of %d items is %s, which has not a row for each", name, batch, got)
}
