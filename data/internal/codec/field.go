package codec

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gorgonia.org/tensor"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// The names of the fields of a set that has no names of its own.
const (
	InputsField  = "inputs"
	TargetsField = "targets"
)

// The values of Field.DType.
const (
	Uint8   = "uint8"
	Int32   = "int32"
	Float32 = "float32"
)

// maxItemValues limits a field of one item.
const maxItemValues = 1 << 28

// Fields is data.Fields.
type Fields = map[string]*tensor.Dense

// A Field describes one of the arrays that make up an item.
type Field struct {
	Name string `json:"name"`
	// DType is "uint8", "int32" or "float32". A model sees uint8 as float32 in [0,1].
	DType string `json:"dtype"`
	// Shape is that of one item, and is empty for a single number. That of an image is [H,W,C].
	Shape []int `json:"shape,omitempty"`
	// Target marks what a model is to predict. Every other field is an input.
	Target bool `json:"target,omitempty"`
	// Classes, if set, names each number that an int32 field may hold.
	Classes []string `json:"classes,omitempty"`
	// Columns, if set, names the column of a CSV file that holds each of the field's numbers.
	Columns []string `json:"columns,omitempty"`
}

// FieldOf describes an array of items as an input.
func FieldOf(name string, items *tensor.Dense) Field {
	field := Field{Name: name, DType: items.Dtype().String()}
	if items.Dims() > 0 {
		field.Shape = slices.Clone(items.Shape()[1:])
	}
	return field
}

// Len is how many numbers the field has in one item.
func (f Field) Len() int { return ir.Shape(f.Shape).Len() }

// Bytes is how much memory it takes in one item.
func (f Field) Bytes() int {
	if f.DType == Uint8 {
		return f.Len()
	}
	return 4 * f.Len()
}

// ItemBytes is how much memory one item of some fields takes.
func ItemBytes(fields []Field) (n int) {
	for _, f := range fields {
		n += f.Bytes()
	}
	return n
}

// Encode turns the numbers of count items into a batch of the field. It refuses
// one that the field cannot hold.
func (f Field) Encode(values []float64, count int) (*tensor.Dense, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if err := CheckCount(values, count, f.Len()); err != nil {
		return nil, fault.Inputf("field %q: %w", f.Name, err)
	}
	batch, content := NewBatch(f, count)
	for i, x := range values {
		if err := StoreNumber(f, content, i, x); err != nil {
			return nil, fault.Inputf("item %d, field %q: %w", i/f.Len(), f.Name, err)
		}
	}
	return batch, nil
}

// StoreNumber writes x as number i of some items of a field, unless the field cannot hold it.
func StoreNumber(f Field, content []byte, i int, x float64) error {
	if f.DType == Float32 {
		if math.IsNaN(x) || math.Abs(x) > math.MaxFloat32 {
			return fmt.Errorf("%s, which is no finite float32", describeNumber(f, i, x))
		}
		backend.Cast[float32](content)[i] = float32(x)
		return nil
	}
	least, most := math.MinInt32, math.MaxInt32
	switch {
	case f.DType == Uint8:
		least, most = 0, math.MaxUint8
	case len(f.Classes) > 0:
		least, most = 0, len(f.Classes)-1
	}
	isInRange := x == math.Trunc(x) && float64(least) <= x && x <= float64(most)
	switch {
	case !isInRange && len(f.Classes) > 0:
		return fmt.Errorf("%s, and the classes are numbered from 0 to %d", describeNumber(f, i, x), most)
	case !isInRange:
		return fmt.Errorf("%s, and must be a whole number from %d to %d", describeNumber(f, i, x), least, most)
	case f.DType == Uint8:
		content[i] = uint8(x)
	default:
		backend.Cast[int32](content)[i] = int32(x)
	}
	return nil
}

func describeNumber(f Field, i int, x float64) string {
	if f.Len() == 1 {
		return fmt.Sprintf("the value is %.16g", x)
	}
	return fmt.Sprintf("number %d is %.16g", i%f.Len(), x)
}

// NewBatch makes count items of zeros, and also returns their memory.
func NewBatch(f Field, count int) (batch *tensor.Dense, content []byte) {
	switch f.DType {
	case Uint8:
		batch = Dense(make([]uint8, count*f.Len()), count, f.Shape)
	case Int32:
		batch = Dense(make([]int32, count*f.Len()), count, f.Shape)
	default:
		batch = Dense(make([]float32, count*f.Len()), count, f.Shape)
	}
	return batch, Content(batch)
}

// Content is the memory of a tensor that [RowMajor] has passed.
func Content(t *tensor.Dense) []byte {
	switch t.Dtype() {
	case tensor.Uint8:
		return t.Uint8s()
	case tensor.Int32:
		return backend.Cast[uint8](t.Int32s())
	}
	return backend.Cast[uint8](t.Float32s())
}

// InputFields lists the inputs among some fields.
func InputFields(fields []Field) []Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.Target })
}

// TargetFields lists the targets among some fields.
func TargetFields(fields []Field) []Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !f.Target })
}

// FieldNames lists the names of some fields.
func FieldNames(fields []Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

// CloneFields copies fields, with their lists.
func CloneFields(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Shape = slices.Clone(f.Shape)
		fields[i].Classes = slices.Clone(f.Classes)
		fields[i].Columns = slices.Clone(f.Columns)
	}
	return fields
}

// CheckFields refuses fields that no set could have.
func CheckFields(fields []Field) error {
	for _, f := range fields {
		if err := f.check(); err != nil {
			return err
		}
	}
	if name, found := firstRepeat(FieldNames(fields)); found {
		return fault.Inputf("two fields are named %q", name)
	}
	if len(InputFields(fields)) == 0 {
		return fault.Inputf("no field is an input")
	}
	return nil
}

func (f Field) check() error {
	values := 1.0 // a float cannot wrap around
	for _, length := range f.Shape {
		values *= float64(max(0, length))
	}
	// A name also names a member of an npz archive, and must survive JSON.
	isUnfit := func(r rune) bool { return r == '/' || r == '\\' || r == utf8.RuneError || unicode.IsControl(r) }
	switch {
	case f.Name == "" || f.Name[0] == '.' || strings.ContainsFunc(f.Name, isUnfit):
		return fault.Inputf("%q cannot name a field: a name is text with no slash, and no dot at its start", f.Name)
	case f.DType != Uint8 && f.DType != Int32 && f.DType != Float32:
		return fault.Inputf("field %q: DType is %q, and must be uint8, int32 or float32", f.Name, f.DType)
	case values < 1 || values > maxItemValues:
		return fault.Inputf("field %q: shape %v must have positive lengths, and at most %d numbers", f.Name, f.Shape, maxItemValues)
	case len(f.Classes) > 0 && f.DType != Int32:
		return fault.Inputf("field %q: has classes, so it must be int32, not %s", f.Name, f.DType)
	case len(f.Columns) > 0 && len(f.Columns) != f.Len():
		return fault.Inputf("field %q: names %d columns, and its shape %v has %d numbers", f.Name, len(f.Columns), f.Shape, f.Len())
	}
	for _, names := range [][]string{f.Classes, f.Columns} {
		if name, found := firstRepeat(names); found {
			return fault.Inputf("field %q: lists %q twice", f.Name, name)
		}
		if i := slices.IndexFunc(names, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
			return fault.Inputf("field %q: %q is not UTF-8", f.Name, names[i])
		}
	}
	return nil
}

func firstRepeat(names []string) (name string, found bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
