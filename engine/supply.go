package engine

import (
	"context"
	"slices"
	"sync"
)

// upload puts the columns of the training set on the device. One that is streamed, or
// that does not fit, gets no table, and is sent a batch at a time.
func (t *trainer) upload() error {
	t.tables = map[string]*variable{}
	// Targets go first, since they are most often small.
	for _, c := range slices.Backward(t.data.columns) {
		if c.bytes == nil {
			continue
		}
		table, err := t.net.store.allocate("the training data", c.batch(c.count))
		if err != nil {
			continue
		}
		t.tables[c.Name] = table
		if err := write(table, c.bytes); err != nil {
			return err
		}
	}
	return nil
}

// prefetchDepth is how many batches may wait, decoded, for their step.
const prefetchDepth = 2

type fetched struct {
	batch *dataset
	err   error
}

// prefetch reads the columns that have no table ahead of their use: this rank's share of
// each batch of some rows. stop ends it, and waits for it. If all have tables, batches is nil.
func (r *phaseRun) prefetch(order []int32, batch int) (batches <-chan fetched, stop func()) {
	streamed := r.data.keep(func(c *column) bool { return r.tables[c.Name] == nil })
	if len(streamed.columns) == 0 {
		return nil, func() {}
	}
	pick := streamed.pick
	if r.phase.Order == Sliding {
		epoch := r.time(r.Step).Epoch
		pick = func(ctx context.Context, rows []int32) (*dataset, error) { return streamed.pickSlid(ctx, rows, epoch) }
	}
	isClassifier, classes := r.net.header.is(Classify), len(r.net.header.Schema.Classes)
	ctx, cancel := context.WithCancel(context.Background())
	queue := make(chan fetched, prefetchDepth)
	var done sync.WaitGroup
	done.Go(func() {
		for rows := range slices.Chunk(order, batch) {
			from, to := r.net.store.share(len(rows))
			part, err := pick(ctx, rows[from:to])
			if err == nil && isClassifier && part.target() != nil {
				err = part.target().checkClasses(classes, false)
			}
			select {
			case queue <- fetched{part, err}:
			case <-ctx.Done():
				return
			}
		}
	})
	return queue, func() {
		cancel()
		done.Wait()
	}
}

// supply gives a step its batch. It returns the variables that the host must fill before each step.
func (t *trainer) supply(s *Step, shape batchShape, order Order) (streamed map[string]*variable) {
	streamed = map[string]*variable{}
	var columns []Value
	for _, c := range t.data.columns {
		table := t.tables[c.Name]
		switch {
		case table == nil:
			own := s.streamed(c, shape.size)
			streamed[c.Name] = own.variable
			columns = append(columns, own)
		case order == Sliding:
			columns = append(columns, s.slide(s.read(table)))
		default:
			columns = append(columns, s.read(table).Gather(s.Rows))
		}
	}
	batch := Fields{}
	for i, v := range columns {
		v = asSeen(v)
		if i < len(shape.widths) && shape.widths[i] > 0 {
			v = v.Slice(1, 0, shape.widths[i])
		}
		batch[t.data.columns[i].Name] = v
	}
	s.Inputs, s.Targets = s.separate(t.data.ports(), batch)
	return streamed
}

// streamed is a batch of which the host writes this rank's own items before each step.
func (s *Step) streamed(c *column, size int) Value {
	from, to := s.store.share(size)
	own := s.private(c.batch(to - from))
	if own.valid() && s.store.divides(size) {
		own.value = s.ops.ReadShare(own.variable.Buffer, size)
	}
	return own
}

// fill writes each column of a batch to the variable of its name.
func fill(variables map[string]*variable, batch *dataset) error {
	for _, c := range batch.columns {
		if err := write(variables[c.Name], c.bytes); err != nil {
			return err
		}
	}
	return nil
}
