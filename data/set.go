// Package data reads training data into host memory. It knows no device.
//
// [Load] turns a file or a folder into a [Set], and fits the set's [Schema]: the
// shape of an item, the classes, and how columns or text become numbers. A model
// keeps that schema, by which [ReadInputs] and the schema's Encode methods read
// whatever it is to predict from. [FromSource], [FromIterator] and [FromArrays] make
// a set with named fields from a program's own data. A program may also fill a Set itself.
package data

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// Set is a list of items, which run along the first axis of its tensors.
type Set struct {
	Schema
	// Inputs holds uint8, int32 or float32. A model sees uint8 as float32 in [0,1].
	// It is nil if the inputs are streamed, or are several fields: see [Set.Read].
	Inputs *tensor.Dense
	// Targets holds int32 class numbers or float32 [N,K], and is nil for unlabelled
	// data. Numbers are in their own units, unless the schema has TargetScales.
	// It is also nil if the targets are streamed, or are several fields: see [Set.Fields].
	Targets *tensor.Dense

	others      codec.Fields
	stream      codec.Stream
	annotations codec.Annotations
}

func fromCodec(s *codec.Set) *Set {
	if s == nil {
		return nil
	}
	return &Set{Schema: Schema(s.Schema), Inputs: s.Inputs, Targets: s.Targets, others: s.Others, stream: s.Stream, annotations: s.Annotations}
}

func (s *Set) forCodec() *codec.Set {
	if s == nil {
		return nil
	}
	return &codec.Set{Schema: codec.Schema(s.Schema), Inputs: s.Inputs, Targets: s.Targets, Others: s.others, Stream: s.stream, Annotations: s.annotations}
}

// Len is the number of items. A nil set has none.
func (s *Set) Len() int { return s.forCodec().Len() }

// Items is [Set.Read] for the inputs alone, of a set that has one input field.
func (s *Set) Items(ctx context.Context, rows []int32) (*tensor.Dense, error) {
	if err := s.checkRows(ctx, rows); err != nil {
		return nil, err
	}
	if s.Inputs != nil {
		return codec.Pick(s.Inputs, rows)
	}
	names := codec.FieldNames(codec.InputFields(s.Fields()))
	if len(names) != 1 {
		return nil, fault.Inputf("the set has the input fields %q, where one input is needed", names)
	}
	fields, err := s.stream.Read(ctx, rows)
	return fields[names[0]], err
}

func (s *Set) checkRows(ctx context.Context, rows []int32) error {
	if len(rows) == 0 {
		return fault.Inputf("no items were asked for")
	}
	total := s.Len()
	for _, row := range rows {
		if row < 0 || int(row) >= total {
			return fault.Inputf("there is no item %d in a set of %d", row, total)
		}
	}
	return ctx.Err()
}

// Split holds out about n items, where 0 < n < s.Len(): the last n of a text or a
// series, and otherwise a seeded choice in which equal inputs stay together. Both
// parts are copies, and keep the order of s. Those of a streamed set are streamed.
// To find the equal inputs of a [Source], it reads each item once.
//
// Of a series, the rest loses the items whose targets reach into the held part.
// Of ratings, both parts have all users, and the share n / s.Len() of the ratings
// is held out.
func (s *Set) Split(n int, seed uint64) (rest, held *Set, err error) {
	total := s.Len()
	if n <= 0 || n >= total {
		return nil, nil, fault.Inputf("cannot hold out %d of %d items: each part needs at least one", n, total)
	}
	if s.Targets != nil && (s.Targets.Dims() == 0 || s.Targets.Shape()[0] != total) {
		return nil, nil, fault.Inputf("the set has %d inputs, but targets of shape %v", total, s.Targets.Shape())
	}
	restPart, heldPart, err := codecOf(s.Schema).Split(s.forCodec(), n, seed)
	if err != nil {
		return nil, nil, err
	}
	return fromCodec(restPart), fromCodec(heldPart), nil
}
