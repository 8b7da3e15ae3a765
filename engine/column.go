package engine

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// A column is one field of some items, as bytes.
type column struct {
	data.Field
	count int
	bytes []byte // nil if the items are streamed
	// rows, if set, are the items' numbers in their set, for messages.
	rows []int32
	// moments are kept once they are known, since they take a pass over the set.
	moments *moments
}

// columnOf checks a tensor whose first axis runs over items.
func columnOf(name string, t *tensor.Dense) (*column, error) {
	if t == nil || t.Dims() == 0 || t.Size() == 0 {
		return nil, fault.Inputf("there are no %s", name)
	}
	bytes, err := bytesOf(name, t)
	if err != nil {
		return nil, err
	}
	c := &column{
		Field: data.Field{Name: name, DType: t.Dtype().String(), Shape: slices.Clone(t.Shape()[1:])},
		count: t.Shape()[0], bytes: bytes,
	}
	if c.DType != "float32" {
		return c, nil
	}
	if i := slices.IndexFunc(c.numbers(), notFinite); i >= 0 {
		return nil, fault.Inputf("item %d of the %s holds %v", i/c.width(), name, c.numbers()[i])
	}
	return c, nil
}

// bytesOf is the memory of a tensor, or of a copy if it is a view.
func bytesOf(name string, t *tensor.Dense) ([]byte, error) {
	if t.DataOrder().IsColMajor() {
		return nil, fault.Inputf("the %s are column-major, and must be row-major", name)
	}
	if t.IsMaterializable() {
		t = t.Materialize().(*tensor.Dense)
	}
	switch t.Dtype() {
	case tensor.Uint8:
		return t.Uint8s(), nil
	case tensor.Int32:
		return backend.Cast[uint8](t.Int32s()), nil
	case tensor.Float32:
		return backend.Cast[uint8](t.Float32s()), nil
	}
	return nil, fault.Inputf("the %s are %v, and must be uint8, int32 or float32", name, t.Dtype())
}

// tensorOf wraps the bytes of an array.
func tensorOf(t ir.Type, bytes []byte) *tensor.Dense {
	shape := tensor.WithShape(t.Shape...)
	switch t.DType {
	case ir.Uint8:
		return tensor.New(shape, tensor.WithBacking(bytes))
	case ir.Int32:
		return tensor.New(shape, tensor.WithBacking(backend.Cast[int32](bytes)))
	}
	return tensor.New(shape, tensor.WithBacking(backend.Cast[float32](bytes)))
}

func (c *column) port() modelfile.Port {
	p := modelfile.Port{Name: c.Name, DType: c.DType, Shape: append([]int{Batch}, c.Shape...)}
	if c.Target {
		p.Role = modelfile.Target
	}
	return p
}

// batch is the type of n items.
func (c *column) batch(n int) ir.Type { return c.port().Type(modelfile.Sizes{Batch: n}) }

// width is the number of elements in an item.
func (c *column) width() int { return ir.Shape(c.Shape).Len() }

func (c *column) itemBytes() int { return c.batch(1).Bytes() }

func (c *column) String() string { return fmt.Sprintf("%s%v", c.DType, c.Shape) }

func (c *column) isOneClass() bool { return c != nil && c.DType == "int32" && c.width() == 1 }

func (c *column) classes() []int32 { return backend.Cast[int32](c.bytes) }

// numbers are the elements as float32. Bytes become numbers in [0,1], as a model sees them.
func (c *column) numbers() []float32 {
	if c.DType == "float32" {
		return backend.Cast[float32](c.bytes)
	}
	numbers := make([]float32, len(c.bytes)/c.batch(1).DType.Size())
	for i := range numbers {
		if c.DType == "int32" {
			numbers[i] = float32(c.classes()[i])
		} else {
			numbers[i] = float32(c.bytes[i]) / 255
		}
	}
	return numbers
}

// pick copies some items. If the column is streamed, they are those that were read.
func (c *column) pick(rows []int32, read *tensor.Dense) (*column, error) {
	picked := &column{Field: c.Field, count: len(rows), rows: rows}
	size := c.itemBytes()
	if c.bytes != nil {
		picked.bytes = make([]byte, 0, len(rows)*size)
		for _, row := range rows {
			picked.bytes = append(picked.bytes, c.bytes[int(row)*size:][:size]...)
		}
		return picked, nil
	}
	loaded, err := columnOf(c.Name, read)
	if err != nil {
		return nil, err
	}
	if loaded.DType != c.DType || len(loaded.bytes) != len(rows)*size {
		return nil, fault.Inputf("the %s are declared as %v, and were read as %v", c.Name, c, loaded)
	}
	picked.bytes = loaded.bytes
	return picked, nil
}

// checkClasses checks the items that are held.
func (c *column) checkClasses(count int, isPadded bool) error {
	for i, class := range c.classes() {
		isPadding := isPadded && class == -1
		if !isPadding && (class < 0 || int(class) >= count) {
			if c.rows != nil {
				i = int(c.rows[i/c.width()])*c.width() + i%c.width()
			}
			return fault.Inputf("target %d is class %d, and there are %d classes", i, class, count)
		}
	}
	return nil
}

// asSeen is a batch as models see it: bytes become floats in [0,1].
func asSeen(batch Value) Value {
	if ir.DType(batch.DType()) == ir.Uint8 {
		return batch.Scale(1. / 255)
	}
	return batch
}
