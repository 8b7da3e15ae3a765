package records

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/internal/fault"
)

// NewSchema describes a set of some fields. With one input and at most one target it is
// of a kind that the models of the catalogue take.
func NewSchema(fields []codec.Field) (codec.Schema, error) {
	if err := codec.CheckFields(fields); err != nil {
		return codec.Schema{}, err
	}
	inputs := codec.InputFields(fields)
	targets := codec.TargetFields(fields)
	schema := codec.Schema{Kind: codec.Records, Named: slices.Concat(inputs, targets)}
	if len(targets) == 1 {
		schema.Classes = targets[0].Classes
		schema.Target = targets[0].Name
	}
	if len(inputs) == 1 && len(targets) <= 1 {
		schema.Kind = codec.Arrays
		schema.Shape = inputs[0].Shape
		if len(schema.Shape) == 3 && isImage(inputs[0]) {
			schema.Kind = codec.Images
			schema.Pixels = imageSchema(inputs[0]).Pixels
		}
	}
	return schema.Clone(), nil
}

// imageSchema is how image files are decoded for a field. One of two axes is grey.
func imageSchema(f codec.Field) codec.Schema {
	shape := slices.Clone(f.Shape)
	if len(shape) == 2 {
		shape = append(shape, 1)
	}
	return codec.Schema{Kind: codec.Images, Shape: shape, Pixels: codec.Pixels{OrientsAll: true}}
}

func isImage(f codec.Field) bool {
	return f.DType == codec.Uint8 && images.Codec{}.Check(imageSchema(f)) == nil
}

// A stream is the [codec.Stream] of some items of a source or a spool.
type stream struct {
	fields []codec.Field
	count  int
	// indices are those of the items in the source. With nil, the stream has them all.
	indices []int32
	// fill reads items, by their indices in the source, into a batch.
	fill func(ctx context.Context, b batch, indices []int32) error
}

func (s stream) Len() int { return s.count }

func (s stream) Fields() []codec.Field { return s.fields }

func (s stream) Read(ctx context.Context, rows []int32) (codec.Fields, error) {
	b := newBatch(s.fields, len(rows))
	if err := s.fill(ctx, b, s.indicesOf(rows)); err != nil {
		return nil, err
	}
	return b.arrays, nil
}

func (s stream) Subset(rows []int32) codec.Stream {
	return stream{fields: s.fields, count: len(rows), indices: s.indicesOf(rows), fill: s.fill}
}

func (s stream) indicesOf(rows []int32) []int32 {
	indices := slices.Clone(rows)
	if s.indices != nil {
		for i, row := range rows {
			indices[i] = s.indices[row]
		}
	}
	return indices
}

// Source is data.Source.
type Source struct {
	Fields  []codec.Field
	Len     int
	Item    func(ctx context.Context, index int) (Item, error)
	Workers int
}

// FromSource reads only the first item, so that a wrong description fails at once.
func FromSource(ctx context.Context, src Source) (*codec.Set, error) {
	schema, err := NewSchema(src.Fields)
	switch {
	case err != nil:
		return nil, err
	case src.Len < 1 || src.Len > math.MaxInt32:
		return nil, fault.Inputf("Source.Len is %d, and must be from 1 to %d", src.Len, math.MaxInt32)
	case src.Item == nil:
		return nil, fault.Inputf("Source.Item is nil")
	case src.Workers < 0:
		return nil, fault.Inputf("Source.Workers is %d, and cannot be negative", src.Workers)
	}
	fields := codec.CloneFields(schema.Named)
	r := sourceReader{item: src.Item, encoder: newItemEncoder(fields), slots: make(chan struct{}, max(1, src.Workers))}
	all := stream{fields: fields, count: src.Len, fill: r.fill}
	if _, err := all.Read(ctx, []int32{0}); err != nil {
		return nil, err
	}
	return &codec.Set{Schema: schema, Stream: all}, nil
}

type sourceReader struct {
	item    func(ctx context.Context, index int) (Item, error)
	encoder itemEncoder
	// slots limits the calls of item that run at once, over all the sets that share the source.
	slots chan struct{}
}

// fill returns the error of the first item that has one, however many workers there are.
func (r sourceReader) fill(ctx context.Context, b batch, indices []int32) error {
	errs := make([]error, len(indices))
	var taken atomic.Int64
	var failed atomic.Bool
	work := func() {
		for !failed.Load() {
			row := int(taken.Add(1)) - 1
			if row >= len(indices) {
				return
			}
			errs[row] = r.read(ctx, b, row, int(indices[row]))
			if errs[row] != nil {
				failed.Store(true)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(cap(r.slots), len(indices)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return cmp.Or(errs...)
}

// read keeps its slot until the item is copied, since the next call may reuse the item's slices.
func (r sourceReader) read(ctx context.Context, b batch, row, index int) error {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	item, err := r.call(ctx, index)
	if err != nil {
		return fmt.Errorf("item %d: %w", index, err)
	}
	return r.encoder.encode(b, row, item, index)
}

// call turns a panic into an error. Items are read ahead on origo's own goroutines, where
// the program could not recover from one.
func (r sourceReader) call(ctx context.Context, index int) (item Item, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("Source.Item panicked: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return r.item(ctx, index)
}

// FromArrays holds some arrays, without copying them.
func FromArrays(fields []codec.Field, arrays codec.Fields) (*codec.Set, error) {
	schema, err := NewSchema(fields)
	if err != nil {
		return nil, err
	}
	for name := range arrays {
		if !slices.Contains(codec.FieldNames(fields), name) {
			return nil, fault.Inputf("the array %q is not among the fields %q", name, codec.FieldNames(fields))
		}
	}
	return hold(schema, arrays)
}

// hold checks an array for each of a schema's fields, and makes a set of them.
func hold(schema codec.Schema, arrays codec.Fields) (*codec.Set, error) {
	fields := schema.Named
	held := codec.Fields{}
	for _, f := range fields {
		if arrays[f.Name] == nil {
			return nil, fault.Inputf("there is no array for the field %q", f.Name)
		}
		items, err := codec.RowMajor(arrays[f.Name])
		if err != nil {
			return nil, fault.Inputf("field %q: %w", f.Name, err)
		}
		found := codec.FieldOf(f.Name, items)
		if items.Dims() == 0 || items.Size() == 0 || found.DType != f.DType || !slices.Equal(found.Shape, f.Shape) {
			return nil, fault.Inputf("field %q: the array is %s%v, and must be items of %s%v along its first axis",
				f.Name, found.DType, []int(items.Shape()), f.DType, f.Shape)
		}
		held[f.Name] = items
		if first := fields[0].Name; items.Shape()[0] != held[first].Shape()[0] {
			return nil, fault.Inputf("field %q has %d items, and field %q has %d", f.Name, items.Shape()[0], first, held[first].Shape()[0])
		}
		switch f.DType {
		case codec.Int32:
			err = checkNumbers(f, items.Int32s())
		case codec.Float32:
			err = checkNumbers(f, items.Float32s())
		}
		if err != nil {
			return nil, err
		}
	}
	set := &codec.Set{Schema: schema.Clone()}
	set.Hold(held)
	return set, nil
}

func checkNumbers[T int32 | float32](f codec.Field, values []T) error {
	_, scratch := codec.NewBatch(f, 1)
	size := f.Len()
	for i, x := range values {
		if err := codec.StoreNumber(f, scratch, i%size, float64(x)); err != nil {
			return fault.Inputf("item %d, field %q: %w", i/size, f.Name, err)
		}
	}
	return nil
}
