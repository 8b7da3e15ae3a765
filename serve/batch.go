package serve

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// batchItems is the most items of a job, and a batch takes jobs until it has as many.
const batchItems = 32

// A job is some items of one call. They have passed every check of an input, so
// nothing in them can fail the batch that they join.
type job struct {
	inputs  data.Fields
	outputs data.Fields
	err     error
	done    chan struct{}
}

// decode runs a decoder on one of the cores.
func (m *Model) decode(ctx context.Context, decoder func() error) error {
	if err := m.decoders.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.decoders.Release(1)
	return decoder()
}

// predictEncoded is predictBatched for a model of one input.
func (m *Model) predictEncoded(ctx context.Context, encode encoder) (data.Fields, error) {
	var inputs data.Fields
	err := m.decode(ctx, func() (err error) {
		inputs, err = m.onlyInput(encode())
		return err
	})
	if err != nil {
		return nil, err
	}
	return m.predictBatched(ctx, inputs)
}

// predictBatched gives every output for some items. Whichever call gets a net also computes
// for those that wait. So batches grow with the load, and no call waits for one to fill.
func (m *Model) predictBatched(ctx context.Context, inputs data.Fields) (data.Fields, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	j := &job{inputs: inputs, err: errors.New("the batch was cut short"), done: make(chan struct{})}
	waiting := m.waiting
	if !m.canJoin(inputs) {
		waiting = nil
	}
	select {
	case waiting <- j:
		<-j.done
	case worker := <-m.idle:
		err := m.lend(worker, func(net *engine.Net) error {
			runBatch(net, batchOf(j, waiting))
			return nil
		})
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return j.outputs, j.err
}

// canJoin reports whether some inputs may share a batch.
func (m *Model) canJoin(inputs data.Fields) bool {
	if !m.isBatched {
		return false
	}
	for name, port := range m.signature.Inputs {
		given := inputs[name]
		if given == nil || given.Dtype().String() != port.DType.String() || !slices.Equal([]int(given.Shape()[1:]), port.Shape[1:]) {
			return false
		}
	}
	return true
}

// batchOf adds to a job those that are waiting now.
func batchOf(first *job, waiting <-chan *job) []*job {
	batch := []*job{first}
	for items := countOf(first.inputs); items < batchItems; {
		select {
		case j := <-waiting:
			batch = append(batch, j)
			items += countOf(j.inputs)
		default:
			return batch
		}
	}
	return batch
}

func runBatch(net *engine.Net, batch []*job) {
	var inputs []data.Fields
	for _, j := range batch {
		defer close(j.done)
		inputs = append(inputs, j.inputs)
	}
	// The batch is no one caller's to cancel.
	outputs, err := net.Call(context.Background(), "predict", joinFields(inputs))
	from := 0
	for _, j := range batch {
		to := from + countOf(j.inputs)
		j.outputs = sliceFields(outputs, from, to)
		j.err = err
		from = to
	}
}

// countOf is the number of items, along the first axis.
func countOf(fields data.Fields) int {
	for _, t := range fields {
		return t.Shape()[0]
	}
	return 0
}

// zerosLike makes so many items, of the type and shape of some others.
func zerosLike(items *tensor.Dense, count int) *tensor.Dense {
	shape := items.Shape().Clone()
	shape[0] = count
	return tensor.New(tensor.Of(items.Dtype()), tensor.WithShape(shape...))
}

// join concatenates batches, of which there is at least one.
func join(parts []*tensor.Dense) *tensor.Dense {
	count := 0
	for _, part := range parts {
		count += part.Shape()[0]
	}
	joined := zerosLike(parts[0], count)
	filled := 0
	for _, part := range parts {
		filled += copy(joined.Raw[filled:], part.Raw)
	}
	return joined
}

func joinFields(parts []data.Fields) data.Fields {
	joined := data.Fields{}
	for name := range parts[0] {
		var arrays []*tensor.Dense
		for _, part := range parts {
			arrays = append(arrays, part[name])
		}
		joined[name] = join(arrays)
	}
	return joined
}

// sliceFields copies the items from one index up to another.
func sliceFields(fields data.Fields, from, to int) data.Fields {
	part := data.Fields{}
	for name, t := range fields {
		part[name] = zerosLike(t, to-from)
		copy(part[name].Raw, t.Raw[len(t.Raw)/t.Shape()[0]*from:])
	}
	return part
}

func (m *Model) inputNames() []string { return slices.Sorted(maps.Keys(m.signature.Inputs)) }
