package ratings

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// The planes of a packed row. A row of the matrix is the last alone.
const (
	userPlane = iota
	itemPlane
	levelPlane
	planes
)

const (
	// maxMatrixBytes limits a matrix of users by items, of which a run holds four.
	maxMatrixBytes = 2 << 30
	// maxPacked limits the users and the items, which a packed row numbers in float32.
	maxPacked = 1 << 24
	// minRows is how many packed rows even a small set is spread over, so that an
	// epoch has several steps, and a split by rows can take a twentieth.
	minRows = 20
	// defaultMemory is the most bytes of packed inputs to predict from that are held at once.
	defaultMemory = 256 << 20
)

// rated is an entry in a user's list of ratings, as indices into Symbols and Levels.
type rated struct{ item, level int32 }

func isPacked(schema codec.Schema) bool { return len(schema.Shape) == 2 }

// levelsOf is the part of a row of inputs or of targets that holds the ratings.
func levelsOf(row []float32, items int) []float32 { return row[len(row)-items:] }

// rowsOf yields each row of a tensor, with its index.
func rowsOf(t *tensor.Dense) iter.Seq2[int, []float32] {
	values := t.Materialize().(*tensor.Dense).Float32s()
	return slices.All(slices.Collect(slices.Chunk(values, len(values)/t.Shape()[0])))
}

// rowEach gives the first user of each row, and then the number of users, for a user a row.
func rowEach(users int) []int32 { return codec.Ascending(0, users+1) }

// pack is as rowEach, but fills each row with whole users. No user has rated more than all
// items, so each fits in a row, and any two rows in turn are more than half full.
func pack(users [][]rated, items int) (starts []int32) {
	total := 0
	for _, list := range users {
		total += len(list)
	}
	room := min(items, total/minRows)
	free := 0
	for user, list := range users {
		size := max(1, len(list))
		if size > free {
			starts = append(starts, int32(user))
			free = room
		}
		free -= size
	}
	return append(starts, int32(len(users)))
}

// layOut makes the inputs, in which row i has the users from starts[i] up to starts[i+1].
func layOut(schema codec.Schema, users [][]rated, starts []int32) *tensor.Dense {
	rows := len(starts) - 1
	size := tensor.Shape(schema.Shape).TotalSize()
	values := make([]float32, rows*size)
	for i := range rows {
		row := values[i*size:][:size]
		if isPacked(schema) {
			packRow(row, users[starts[i]:starts[i+1]], int(starts[i]))
			continue
		}
		for _, r := range users[starts[i]] {
			row[r.item] = float32(r.level + 1)
		}
	}
	return codec.Dense(values, rows, schema.Shape)
}

// packRow numbers the users from first. Its padding has that user, and no item.
func packRow(row []float32, users [][]rated, first int) {
	slots := len(row) / planes
	for i := range slots {
		row[userPlane*slots+i] = float32(first)
		row[itemPlane*slots+i] = -1
	}
	slot := 0
	for user, list := range users {
		for i, r := range list {
			row[userPlane*slots+slot+i] = float32(first + user)
			row[itemPlane*slots+slot+i] = float32(r.item)
			row[levelPlane*slots+slot+i] = float32(r.level + 1)
		}
		// A user with no rating keeps a slot, so that a row starts with its first user.
		slot += max(1, len(list))
	}
}

// checkSize refuses what a layout cannot hold.
func checkSize(name string, schema codec.Schema, users int, opts codec.Options) error {
	items := len(schema.Symbols)
	switch {
	case isPacked(schema) && max(users, items) > maxPacked:
		return fault.Inputf("%s: has %d users and %d items, and the limit of each is %d; leave out the rarest", name, users, items, maxPacked)
	case !isPacked(schema) && 4*users*items > maxMatrixBytes:
		return fault.Inputf("%s: %d users times %d items is over the limit of %d for a matrix; leave out the rarest, or train with %s",
			name, users, items, maxMatrixBytes/4, opts.Option("Packed"))
	}
	return nil
}

// A Rating is data.Rating.
type Rating struct{ User, Item, Level int }

// All yields the ratings in a set's inputs or targets, by user and then by item.
func All(set *codec.Set, t *tensor.Dense) iter.Seq[Rating] {
	return func(yield func(Rating) bool) {
		if t == nil {
			return
		}
		items := len(set.Symbols)
		var packed []float32
		if isPacked(set.Schema) {
			packed = set.Inputs.Materialize().(*tensor.Dense).Float32s()
		}
		for i, row := range rowsOf(t) {
			for slot, level := range levelsOf(row, items) {
				r := Rating{User: i, Item: slot, Level: int(level) - 1}
				if packed != nil {
					r.User = int(packed[(i*planes+userPlane)*items+slot])
					r.Item = int(packed[(i*planes+itemPlane)*items+slot])
				}
				if level > 0 && !yield(r) {
					return
				}
			}
		}
	}
}

// userRows are inputs to predict from, with a user a row. It is a [codec.Stream].
type userRows struct {
	schema codec.Schema
	users  [][]rated
}

// set streams packed rows that would take too much memory.
func (u userRows) set(name string, opts codec.Options) (*codec.Set, error) {
	if err := checkSize(name, u.schema, u.Len(), opts); err != nil {
		return nil, err
	}
	if isPacked(u.schema) && 4*planes*len(u.schema.Symbols)*u.Len() > cmp.Or(opts.Memory, defaultMemory) {
		return &codec.Set{Schema: u.schema, Stream: u}, nil
	}
	return &codec.Set{Schema: u.schema, Inputs: layOut(u.schema, u.users, rowEach(u.Len()))}, nil
}

func (u userRows) Len() int { return len(u.users) }

func (u userRows) Fields() []codec.Field {
	return []codec.Field{{Name: codec.InputsField, DType: codec.Float32, Shape: u.schema.Shape}}
}

func (u userRows) Read(_ context.Context, rows []int32) (codec.Fields, error) {
	size := tensor.Shape(u.schema.Shape).TotalSize()
	values := make([]float32, len(rows)*size)
	for i, user := range rows {
		packRow(values[i*size:][:size], u.users[user:user+1], int(user))
	}
	return codec.Fields{codec.InputsField: codec.Dense(values, len(rows), u.schema.Shape)}, nil
}

func (u userRows) Subset(rows []int32) codec.Stream {
	subset := userRows{schema: u.schema}
	for _, user := range rows {
		subset.users = append(subset.users, u.users[user])
	}
	return subset
}
