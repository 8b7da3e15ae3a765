// Package ratings reads a table of users, items and ratings.
package ratings

import (
	"context"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// Codec is the [codec.Codec] of ratings.
type Codec struct{}

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Ratings, Takes: []string{"Target"}}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	const mostColumns = 4 // a user, an item, a rating and its time
	switch {
	case !seemsRatings(probe.File, probe.Options):
		return codec.NoMatch, nil
	case probe.Options.Target == "" || len(probe.Profile().Columns) <= mostColumns:
		return codec.Likely, nil
	}
	return codec.Possible, nil
}

// Fit implements [codec.Codec].
func (Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	t, err := readTable(ctx, src.File, codec.Schema{Target: opts.Target}, opts)
	if err != nil {
		return nil, nil, err
	}
	schema, err := t.fit(opts)
	if err != nil {
		return nil, nil, err
	}
	all, err := t.trainingSet(schema, opts)
	if err != nil || !opts.Holdout.On {
		return all, nil, err
	}
	return holdOut(src.Name, all, opts.Holdout)
}

// Apply implements [codec.Codec]. A test needs some ratings to predict from, so
// there is a test part even if opts asks for none. train is then the whole, as from Fit.
func (Codec) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	t, err := readTable(ctx, src.File, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	all, err := t.trainingSet(schema, opts)
	if err != nil {
		return nil, nil, err
	}
	train, test, err = holdOut(src.Name, all, opts.Holdout)
	if !opts.Holdout.On {
		train = all
	}
	return train, test, err
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	rows := userRows{schema: schema.Clone()}
	var names []string
	for _, src := range sources {
		t, err := readTable(ctx, src.File, schema, opts)
		if err != nil {
			return nil, nil, err
		}
		users, err := t.encode(schema, opts)
		if err != nil {
			return nil, nil, err
		}
		rows.users = append(rows.users, users...)
		names = append(names, t.users.names...)
	}
	set, err := rows.set(sources[0].Name, opts)
	return set, names, err
}

// List is data.Schema.ReadRatings.
func List(ctx context.Context, f files.File, schema codec.Schema, opts codec.Options) (names []string, all []Rating, err error) {
	t, err := readTable(ctx, f, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	users, err := t.encode(schema, opts)
	for user, list := range users {
		for _, r := range list {
			all = append(all, Rating{User: user, Item: int(r.item), Level: int(r.level)})
		}
	}
	return t.users.names, all, err
}

// Numbers implements [codec.Codec].
func (Codec) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	items := len(schema.Symbols)
	if err := codec.CheckCount(values, count, items); err != nil {
		return nil, err
	}
	users := make([][]rated, count)
	for i, v := range values {
		if math.IsNaN(v) {
			continue
		}
		level := slices.Index(schema.Levels, float32(v))
		if level < 0 {
			return nil, fault.Inputf("number %d of item %d is %v, and must be NaN or one of %v", i%items, i/items, v, schema.Levels)
		}
		users[i/items] = append(users[i/items], rated{int32(i % items), int32(level)})
	}
	return layOut(schema, users, rowEach(count)), nil
}

// Split implements [codec.Codec].
func (Codec) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	share := float64(n) / float64(set.Len())
	return split(set, seed, func(total int) (from, to int, err error) {
		return 0, max(1, int(share*float64(total))), nil
	})
}

// Check implements [codec.Codec].
func (Codec) Check(s codec.Schema) error {
	items := len(s.Symbols)
	fits := slices.Equal(s.Shape, []int{items}) || slices.Equal(s.Shape, []int{planes, items})
	return s.CheckShape(fits && slices.IsSorted(s.Symbols) && len(s.Levels) > 1)
}
