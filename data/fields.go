package data

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
)

// Fields are arrays by name. Items run along the first axis of each.
type Fields map[string]*tensor.Dense

// A Field describes one of the arrays that make up an item.
type Field = codec.Field

// The names of the fields of a set that has no names of its own.
const (
	InputsField  = codec.InputsField
	TargetsField = codec.TargetsField
)

// Fields describes the set's fields in a fixed order, with the inputs first.
func (s *Set) Fields() []Field {
	if s == nil {
		return nil
	}
	return s.forCodec().Fields()
}

// TargetField describes the targets of a set that has exactly one target field, held or streamed.
func (s *Set) TargetField() (target Field, ok bool) {
	targets := codec.TargetFields(s.Fields())
	if len(targets) != 1 {
		return Field{}, false
	}
	return targets[0], true
}

// Held returns the fields that are in memory, without copying them. The others
// are streamed, and only [Set.Read] gives them.
func (s *Set) Held() Fields {
	if s == nil {
		return nil
	}
	return s.forCodec().Held()
}

// Read returns a copy of every field of some items, at least one, in the order
// given. A streamed set gives the bytes that a held one has. It is safe for concurrent use.
func (s *Set) Read(ctx context.Context, rows []int32) (Fields, error) {
	if err := s.checkRows(ctx, rows); err != nil {
		return nil, err
	}
	return s.forCodec().Read(ctx, rows)
}

// Sample returns a set that holds every field in memory, to take statistics from. That is s
// itself if it streams nothing, and otherwise up to n of its items, evenly spaced.
func (s *Set) Sample(ctx context.Context, n int) (*Set, error) {
	if s == nil || s.stream == nil {
		return s, nil
	}
	total := s.Len()
	rows := make([]int32, max(0, min(n, total)))
	for i := range rows {
		rows[i] = int32(i * total / len(rows))
	}
	if err := s.checkRows(ctx, rows); err != nil {
		return nil, err
	}
	sample, err := s.forCodec().InMemory(ctx, rows)
	return fromCodec(sample), err
}
