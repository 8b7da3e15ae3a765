package ratings

import (
	"cmp"
	"maps"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// maxLevels allows half stars, or the marks from 0 to 20.
const maxLevels = 21

// fit sees all rows, since the names of items and the scale tell nothing of who rated what.
func (t *table) fit(opts codec.Options) (codec.Schema, error) {
	levels := map[float32]bool{}
	for _, r := range t.rows {
		levels[r.value] = true
	}
	if len(levels) < 2 || len(levels) > maxLevels {
		return codec.Schema{}, fault.Inputf("%s: has %d different ratings, and a scale has from 2 to %d; round them, or name their column with %s",
			t.name, len(levels), maxLevels, opts.Option("Target"))
	}
	schema := codec.Schema{
		Kind: codec.Ratings, Shape: []int{len(t.items.names)}, Target: t.target, Dialect: t.dialect,
		Symbols: slices.Sorted(slices.Values(t.items.names)), Levels: slices.Sorted(maps.Keys(levels)),
	}
	if opts.Packed {
		schema.Shape = []int{planes, len(schema.Symbols)}
	}
	return schema, nil
}

// encode lists each user's ratings by item. A later rating replaces an earlier one.
func (t *table) encode(schema codec.Schema, opts codec.Options) ([][]rated, error) {
	symbols := make([]int32, len(t.items.names))
	for i, name := range t.items.names {
		symbol, known := slices.BinarySearch(schema.Symbols, name)
		symbols[i] = int32(symbol)
		if !known {
			symbols[i] = -1
		}
	}
	users := make([][]rated, len(t.users.names))
	unknown := 0
	for _, r := range t.rows {
		level := slices.Index(schema.Levels, r.value)
		switch {
		case level < 0:
			return nil, fault.Inputf("%s: row %d has the rating %v, and the model's scale is %v", t.name, r.line, r.value, schema.Levels)
		case symbols[r.item] < 0:
			unknown++
		default:
			users[r.user] = append(users[r.user], rated{symbols[r.item], int32(level)})
		}
	}
	if unknown > 0 {
		opts.Logf("%s: leaving out the ratings of items that the model has not met (%d of %d)", t.name, unknown, len(t.rows))
	}
	for user, list := range users {
		slices.Reverse(list)
		slices.SortStableFunc(list, func(a, b rated) int { return cmp.Compare(a.item, b.item) })
		users[user] = slices.CompactFunc(list, func(a, b rated) bool { return a.item == b.item })
	}
	return users, nil
}

// trainingSet has all of the table's ratings.
func (t *table) trainingSet(schema codec.Schema, opts codec.Options) (*codec.Set, error) {
	if err := checkSize(t.name, schema, len(t.users.names), opts); err != nil {
		return nil, err
	}
	users, err := t.encode(schema, opts)
	if err != nil {
		return nil, err
	}
	starts := rowEach(len(users))
	if isPacked(schema) {
		starts = pack(users, len(schema.Symbols))
	}
	return forTraining(schema, layOut(schema, users, starts)), nil
}
