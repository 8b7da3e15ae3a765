package records

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// Item is data.Item.
type Item = map[string]any

// An itemEncoder checks a program's items, and copies them. It is safe for concurrent use.
type itemEncoder struct {
	fields []codec.Field
	// classes numbers the class names of each field.
	classes []map[string]int32
}

func newItemEncoder(fields []codec.Field) itemEncoder {
	e := itemEncoder{fields: fields}
	for _, f := range fields {
		numbers := make(map[string]int32, len(f.Classes))
		for i, class := range f.Classes {
			numbers[class] = int32(i)
		}
		e.classes = append(e.classes, numbers)
	}
	return e
}

// encode writes an item as one row of a batch. index names the item in errors.
func (e itemEncoder) encode(b batch, row int, item Item, index int) error {
	for i, f := range e.fields {
		value, ok := item[f.Name]
		if !ok {
			return fault.Inputf("item %d lacks the field %q: it has %q", index, f.Name, slices.Sorted(maps.Keys(item)))
		}
		if err := e.store(i, b.part(i, row), value); err != nil {
			return fault.Inputf("item %d, field %q: %w", index, f.Name, err)
		}
	}
	if len(item) > len(e.fields) {
		return fault.Inputf("item %d has the fields %q, and only %q are described", index, slices.Sorted(maps.Keys(item)), codec.FieldNames(e.fields))
	}
	return nil
}

// goTypes lists what a field of each type takes, for messages.
var goTypes = map[string]string{
	codec.Uint8:   "[]uint8, uint8, or for an image an io.Reader of its file",
	codec.Int32:   "int, int32, int64 or a slice of them, or the name of a class",
	codec.Float32: "float32, float64 or a slice of them",
}

func (e itemEncoder) store(field int, content []byte, value any) error {
	f := e.fields[field]
	switch v := value.(type) {
	case []uint8:
		if f.DType == codec.Uint8 && len(v) == f.Len() { // every byte is valid
			copy(content, v)
			return nil
		}
		return storeNumbers(f, content, codec.Uint8, v...)
	case uint8:
		return storeNumbers(f, content, codec.Uint8, v)
	case []float32:
		return storeNumbers(f, content, codec.Float32, v...)
	case float32:
		return storeNumbers(f, content, codec.Float32, v)
	case []float64:
		return storeNumbers(f, content, codec.Float32, v...)
	case float64:
		return storeNumbers(f, content, codec.Float32, v)
	case []int32:
		return storeNumbers(f, content, codec.Int32, v...)
	case int32:
		return storeNumbers(f, content, codec.Int32, v)
	case []int64:
		return storeNumbers(f, content, codec.Int32, v...)
	case int64:
		return storeNumbers(f, content, codec.Int32, v)
	case []int:
		return storeNumbers(f, content, codec.Int32, v...)
	case int:
		return storeNumbers(f, content, codec.Int32, v)
	case io.Reader:
		if isImage(f) {
			return storeImage(f, content, v)
		}
	case string:
		if class, ok := e.classes[field][v]; ok {
			return storeNumbers(f, content, codec.Int32, class)
		}
		if len(f.Classes) > 0 {
			return fmt.Errorf("%q is not among its classes (%s)", v, notice.Brief(f.Classes))
		}
	}
	return fmt.Errorf("the value is a %T, and a field of %s takes %s", value, f.DType, goTypes[f.DType])
}

// storeImage decodes a file as prediction will, so that training sees the same pixels.
func storeImage(f codec.Field, content []byte, file io.Reader) error {
	pixels, err := images.Encode(imageSchema(f), file)
	if err != nil {
		return err
	}
	copy(content, pixels.Uint8s())
	return nil
}

// storeNumbers takes values of a Go type that suits a field of dtype.
func storeNumbers[T uint8 | int | int32 | int64 | float32 | float64](f codec.Field, content []byte, dtype string, values ...T) error {
	switch {
	case dtype != f.DType:
		return fmt.Errorf("the numbers are %T, and a field of %s takes %s", T(0), f.DType, goTypes[f.DType])
	case len(values) != f.Len():
		return fmt.Errorf("there are %d numbers, and its shape %v takes %d", len(values), f.Shape, f.Len())
	}
	for i, x := range values {
		if err := codec.StoreNumber(f, content, i, float64(x)); err != nil {
			return err
		}
	}
	return nil
}

// A batch is some items that are being filled.
type batch struct {
	arrays codec.Fields
	// contents is the memory of each field, and sizes its bytes in one item.
	contents [][]byte
	sizes    []int
}

func newBatch(fields []codec.Field, count int) batch {
	b := batch{arrays: codec.Fields{}}
	for _, f := range fields {
		array, content := codec.NewBatch(f, count)
		b.arrays[f.Name] = array
		b.contents = append(b.contents, content)
		b.sizes = append(b.sizes, f.Bytes())
	}
	return b
}

// part is the memory of one field of one item.
func (b batch) part(field, row int) []byte {
	return b.contents[field][row*b.sizes[field]:][:b.sizes[field]]
}
