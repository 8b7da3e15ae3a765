package records

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/spool"
	"github.com/origo/origo/internal/fault"
)

// maxUnlimitedBytes stops an iterator that was given no limit, and may be endless.
const maxUnlimitedBytes = 16 << 30

// IteratorOptions is data.IteratorOptions.
type IteratorOptions struct {
	Limit  int
	Memory int
	Dir    string
}

// FromIterator runs an iterator once, and keeps its items.
func FromIterator(ctx context.Context, fields []codec.Field, items iter.Seq2[Item, error], opts IteratorOptions) (*codec.Set, error) {
	schema, err := NewSchema(fields)
	switch {
	case err != nil:
		return nil, err
	case items == nil:
		return nil, fault.Inputf("the iterator is nil")
	case opts.Limit < 0 || opts.Limit > math.MaxInt32:
		return nil, fault.Inputf("IteratorOptions.Limit is %d, and must be from 0 to %d", opts.Limit, math.MaxInt32)
	case opts.Memory < 0:
		return nil, fault.Inputf("IteratorOptions.Memory is %d, and cannot be negative", opts.Memory)
	}
	w := newWriter(schema.Named, opts.Dir, opts.Memory)
	most := min(maxUnlimitedBytes/codec.ItemBytes(fields), math.MaxInt32)
	if err := w.addAll(ctx, items, opts.Limit, most); err != nil {
		w.spool.Discard()
		return nil, err
	}
	return w.finish(ctx, schema)
}

// A writer spools items, each with its fields one after another.
type writer struct {
	fields  []codec.Field
	encoder itemEncoder
	// next is room for the item that is being added.
	next  batch
	spool *spool.Spool
	count int
}

func newWriter(fields []codec.Field, dir string, memory int) *writer {
	fields = codec.CloneFields(fields)
	return &writer{fields: fields, encoder: newItemEncoder(fields), next: newBatch(fields, 1), spool: spool.New(dir, cmp.Or(memory, spool.DefaultMemory))}
}

// addAll stops after limit items. With no limit, it refuses more than most.
func (w *writer) addAll(ctx context.Context, items iter.Seq2[Item, error], limit, most int) error {
	for item, err := range items {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("item %d: %w", w.count, err)
		case limit == 0 && w.count == most:
			return fault.Inputf("the iterator has not ended after %d items, or %.1f GiB; say how many to take in IteratorOptions.Limit",
				most, float64(most)*float64(codec.ItemBytes(w.fields))/(1<<30))
		}
		if err := w.encoder.encode(w.next, 0, item, w.count); err != nil {
			return err
		}
		if err := w.addNext(); err != nil {
			return err
		}
		if w.count == limit {
			break
		}
	}
	if w.count == 0 {
		return fault.Inputf("the iterator gave no items")
	}
	return nil
}

func (w *writer) addNext() error {
	w.count++
	for _, content := range w.next.contents {
		if err := w.spool.Append(content); err != nil {
			return err
		}
	}
	return nil
}

// finish makes a set that is held if it fits in memory, and is otherwise streamed.
func (w *writer) finish(ctx context.Context, schema codec.Schema) (*codec.Set, error) {
	if err := w.spool.Flush(); err != nil {
		w.spool.Discard()
		return nil, err
	}
	set := &codec.Set{Schema: schema.Clone(), Stream: stream{fields: w.fields, count: w.count, fill: w.fill}}
	if w.spool.InMemory() {
		return set.InMemory(ctx, codec.Ascending(0, w.count))
	}
	return set, nil
}

func (w *writer) fill(ctx context.Context, b batch, indices []int32) error {
	item := make([]byte, codec.ItemBytes(w.fields))
	for row, index := range indices {
		if err := w.spool.ReadAt(item, int64(index)*int64(len(item))); err != nil {
			return err
		}
		rest := item
		for field := range w.fields {
			n := copy(b.part(field, row), rest)
			rest = rest[n:]
		}
	}
	return ctx.Err()
}
