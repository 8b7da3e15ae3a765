package images

import (
	"cmp"
	"context"

	"github.com/origo/origo/data/internal/codec"
)

// A stream decodes its pictures when they are asked for.
type stream struct {
	pictures []picture
	renderer renderer
	shape    []int
}

func (s stream) Len() int { return len(s.pictures) }

func (s stream) Keys() []uint64 {
	keys := make([]uint64, len(s.pictures))
	for i, p := range s.pictures {
		keys[i] = p.key
	}
	return keys
}

func (s stream) Subset(rows []int32) codec.Stream {
	sub := stream{make([]picture, len(rows)), s.renderer, s.shape}
	for i, row := range rows {
		sub.pictures[i] = s.pictures[row]
	}
	return sub
}

func (s stream) Fields() []codec.Field {
	return []codec.Field{{Name: codec.InputsField, DType: codec.Uint8, Shape: s.shape}}
}

func (s stream) Read(ctx context.Context, rows []int32) (codec.Fields, error) {
	size := s.shape[0] * s.shape[1] * s.shape[2]
	pix := make([]uint8, len(rows)*size)
	errs := make([]error, len(rows))
	inParallel(len(rows), func(i int) bool {
		r, err := s.renderer.render(s.pictures[rows[i]])
		if err != nil {
			errs[i] = err
			return false
		}
		r.appendTo(pix[i*size:i*size], s.shape[2])
		return ctx.Err() == nil
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return codec.Fields{codec.InputsField: codec.Dense(pix, len(rows), s.shape)}, nil
}
