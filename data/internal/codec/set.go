package codec

import (
	"context"
	"maps"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// Set is data.Set, with the parts that only codecs see.
type Set struct {
	Schema
	// Inputs and Targets are the only input field and the only target field, if they are held.
	Inputs, Targets *tensor.Dense
	// Others are the held fields where there are several inputs, or several targets.
	Others Fields
	// Stream gives the fields that are not held.
	Stream Stream
	// Annotations, if set, are what a kind knows of the items besides their numbers.
	Annotations Annotations
}

// A Stream makes some fields of items when they are asked for. It is safe for concurrent use.
type Stream interface {
	Len() int
	Fields() []Field
	Read(ctx context.Context, rows []int32) (Fields, error)
	Subset(rows []int32) Stream
}

// Annotations follow their items through a split.
type Annotations interface {
	Subset(rows []int32) Annotations
}

// Len is the number of items. A nil set has none.
func (s *Set) Len() int {
	switch {
	case s == nil:
		return 0
	case s.Inputs != nil && s.Inputs.Dims() > 0:
		return s.Inputs.Shape()[0]
	case s.Stream != nil:
		return s.Stream.Len()
	case len(s.Named) > 0 && s.Others[s.Named[0].Name] != nil:
		return s.Others[s.Named[0].Name].Shape()[0]
	}
	return 0
}

// declared lists the fields that a set of the schema may have.
func (s Schema) declared() []Field {
	fields := slices.Clip(s.Named)
	if len(fields) == 0 {
		fields = []Field{{Name: InputsField}}
	}
	if !fields[len(fields)-1].Target {
		fields = append(fields, Field{Name: TargetsField, Target: true})
	}
	return fields
}

// Fields describes the fields that the set has, with the inputs first.
func (s *Set) Fields() (fields []Field) {
	held := s.Held()
	var streamed []Field
	if s.Stream != nil {
		streamed = s.Stream.Fields()
	}
	for _, f := range s.declared() {
		var found Field
		if items := held[f.Name]; items != nil {
			found = FieldOf(f.Name, items)
		} else if i := slices.Index(FieldNames(streamed), f.Name); i >= 0 {
			found = streamed[i]
		} else {
			continue
		}
		f.DType = found.DType
		f.Shape = slices.Clone(found.Shape)
		if f.Target && f.DType == Int32 && s.Kind != Records {
			f.Classes = s.Classes
		}
		fields = append(fields, f)
	}
	return fields
}

// Held returns the fields that are in memory.
func (s *Set) Held() Fields {
	held := Fields{}
	maps.Copy(held, s.Others)
	declared := s.declared()
	if s.Inputs != nil {
		held[declared[0].Name] = s.Inputs
	}
	if s.Targets != nil {
		held[declared[len(declared)-1].Name] = s.Targets
	}
	return held
}

// Hold gives the set some of its fields, for all of its items.
func (s *Set) Hold(arrays Fields) {
	declared := s.declared()
	inputs := len(InputFields(declared))
	others := Fields{}
	maps.Copy(others, s.Others)
	for _, f := range declared {
		switch items := arrays[f.Name]; {
		case items == nil:
		case !f.Target && inputs == 1:
			s.Inputs = items
		case f.Target && len(declared)-inputs == 1:
			s.Targets = items
		default:
			others[f.Name] = items
		}
	}
	if len(others) > 0 {
		s.Others = others
	}
}

// Read copies every field of some items.
func (s *Set) Read(ctx context.Context, rows []int32) (Fields, error) {
	fields, err := s.pickHeld(rows)
	if err != nil || s.Stream == nil {
		return fields, err
	}
	streamed, err := s.Stream.Read(ctx, rows)
	if err != nil {
		return nil, err
	}
	maps.Copy(streamed, fields)
	return streamed, nil
}

func (s *Set) pickHeld(rows []int32) (Fields, error) {
	fields := s.Held()
	for name, items := range fields {
		if items.Dims() == 0 || items.Shape()[0] != s.Len() {
			return nil, fault.Inputf("the set has %d inputs, but %s of shape %v", s.Len(), name, items.Shape())
		}
		picked, err := Pick(items, rows)
		if err != nil {
			return nil, err
		}
		fields[name] = picked
	}
	return fields, nil
}

// Subset copies some items. What is streamed stays so.
func (s *Set) Subset(rows []int32) (*Set, error) {
	held, err := s.pickHeld(rows)
	if err != nil {
		return nil, err
	}
	sub := &Set{Schema: s.Clone()}
	sub.Hold(held)
	if s.Stream != nil {
		sub.Stream = s.Stream.Subset(rows)
	}
	if s.Annotations != nil {
		sub.Annotations = s.Annotations.Subset(rows)
	}
	return sub, nil
}

// InMemory copies some items, at least one, into a set that streams nothing.
func (s *Set) InMemory(ctx context.Context, rows []int32) (*Set, error) {
	arrays, err := s.Read(ctx, rows)
	if err != nil {
		return nil, err
	}
	sub := &Set{Schema: s.Clone()}
	sub.Hold(arrays)
	if s.Annotations != nil {
		sub.Annotations = s.Annotations.Subset(rows)
	}
	return sub, nil
}

// Pick copies items from along the first axis of t.
func Pick(t *tensor.Dense, rows []int32) (*tensor.Dense, error) {
	t, err := RowMajor(t)
	if err != nil {
		return nil, err
	}
	switch t.Dtype() {
	case tensor.Uint8:
		return gather(t.Uint8s(), t.Shape(), rows), nil
	case tensor.Int32:
		return gather(t.Int32s(), t.Shape(), rows), nil
	}
	return gather(t.Float32s(), t.Shape(), rows), nil
}

// RowMajor closes the gaps of a view, and refuses a tensor that no set holds.
func RowMajor(t *tensor.Dense) (*tensor.Dense, error) {
	t = t.Materialize().(*tensor.Dense)
	if t.DataOrder().IsColMajor() {
		return nil, fault.Inputf("a set holds row-major tensors, and this one is column-major")
	}
	if !slices.Contains([]tensor.Dtype{tensor.Uint8, tensor.Int32, tensor.Float32}, t.Dtype()) {
		return nil, fault.Inputf("a set holds uint8, int32 or float32, not %v", t.Dtype())
	}
	return t, nil
}

type element interface{ uint8 | int32 | float32 }

func gather[T element](values []T, shape []int, rows []int32) *tensor.Dense {
	size := len(values) / shape[0]
	picked := make([]T, 0, len(rows)*size)
	for _, i := range rows {
		picked = append(picked, values[int(i)*size:][:size]...)
	}
	return Dense(picked, len(rows), shape[1:])
}

// Dense wraps the values of n items, without copying them.
func Dense[T element](values []T, n int, itemShape []int) *tensor.Dense {
	return tensor.New(tensor.WithShape(append([]int{n}, itemShape...)...), tensor.WithBacking(values))
}

// JoinInputs reads each source, and joins their int32 or float32 inputs.
func JoinInputs(sources []files.Source, read func(files.Source) (*Set, []string, error)) (set *Set, names []string, err error) {
	if len(sources) == 1 {
		return read(sources[0])
	}
	var numbers []float32
	var symbols []int32
	for _, src := range sources {
		part, partNames, err := read(src)
		if err != nil {
			return nil, nil, err
		}
		set = &Set{Schema: part.Schema}
		names = append(names, partNames...)
		if part.Inputs.Dtype() == tensor.Int32 {
			symbols = append(symbols, part.Inputs.Int32s()...)
		} else {
			numbers = append(numbers, part.Inputs.Float32s()...)
		}
	}
	if symbols != nil {
		set.Inputs = Dense(symbols, len(names), set.Shape)
	} else {
		set.Inputs = Dense(numbers, len(names), set.Shape)
	}
	return set, names, nil
}

// ItemNames names the items of one file by their index.
func ItemNames(file string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = notice.ItemName(file, i)
	}
	return names
}
