package data

import (
	"context"
	"io"
	"iter"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/ratings"
)

// A Rating is one user's mark for one item.
type Rating struct {
	// User counts the users of the source in order of appearance, from 0. Item is an
	// index into the schema's Symbols, and Level into its Levels.
	User, Item, Level int
}

// ReadRatings reads a CSV file as [ReadInputs] would, and lists its users, and their ratings
// by user and then by item. It reads r to its end, so a server should limit r.
func (s Schema) ReadRatings(ctx context.Context, r io.Reader, opts Options) (users []string, known []Rating, err error) {
	if err := s.checkFor("ratings", Ratings); err != nil {
		return nil, nil, err
	}
	options, err := opts.forCodec()
	if err != nil {
		return nil, nil, err
	}
	f, err := files.Buffered("the table", r)
	if err != nil {
		return nil, nil, err
	}
	users, list, err := ratings.List(ctx, f, codec.Schema(s), options)
	for _, rating := range list {
		known = append(known, Rating(rating))
	}
	return users, known, err
}

// KnownRatings yields the ratings in the inputs of a set of [Ratings], by user and
// then by item. For a streamed set, make a set of its [Set.Items].
func (s *Set) KnownRatings() iter.Seq[Rating] { return s.ratingsIn(s.Inputs) }

// TargetRatings yields the ratings in the targets, likewise.
func (s *Set) TargetRatings() iter.Seq[Rating] { return s.ratingsIn(s.Targets) }

func (s *Set) ratingsIn(t *tensor.Dense) iter.Seq[Rating] {
	return func(yield func(Rating) bool) {
		if s.Kind != Ratings || s.Inputs == nil {
			return
		}
		for r := range ratings.All(s.forCodec(), t) {
			if !yield(Rating(r)) {
				return
			}
		}
	}
}
