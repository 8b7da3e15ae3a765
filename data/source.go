package data

import (
	"context"
	"iter"

	"github.com/origo/origo/data/internal/records"
)

// An Item has a value for each of a set's fields, by name. The numbers of a field
// with several axes are one slice, in row-major order.
//
//	DType      takes
//	"uint8"    []uint8, a uint8, or for an image an io.Reader of its file
//	"int32"    int, int32, int64, a slice of them, or the name of one of its Classes
//	"float32"  float32, float64, or a slice of them
//
// Every item is checked and copied before the next is asked for, so a program
// may use the same map and slices for them all.
type Item = map[string]any

// A Source is a program's own data, of which any item can be read at any time.
type Source struct {
	Fields []Field
	// Len is the number of items.
	Len int
	// Item returns the item at an index, from 0. For a run to repeat and resume
	// exactly, it must give the same item each time. An error ends whatever was
	// reading, and so does a panic, which becomes an error with its stack.
	Item func(ctx context.Context, index int) (Item, error)
	// Workers is how many calls of Item may run at once. With 0 or 1 they never
	// overlap, though they may come from different goroutines. With more, Item must
	// be safe for concurrent use, and cannot share slices among its calls.
	Workers int
}

// FromSource makes a set that reads each item when it is needed, and holds none.
// It reads the first at once, to check it against the fields. A run with a folder or with several
// ranks starts by reading every item once, for a checksum, and so does a split, to keep equal
// inputs together. After that each rank reads only its share of a batch. Statistics, such as
// the targets' mean, come from a sample if the set is large.
func FromSource(ctx context.Context, src Source) (*Set, error) {
	set, err := records.FromSource(ctx, records.Source(src))
	return fromCodec(set), err
}

// IteratorOptions steer [FromIterator]. The zero value works.
type IteratorOptions struct {
	// Limit, if set, takes only the first so many items. An endless iterator needs
	// one. With none, it is an error to give more than 16 GiB.
	Limit int
	// Memory is how many bytes of items the set may hold. With 0 it is 256 MiB.
	Memory int
	// Dir is the folder for the temporary file of a larger set. With "" it is [os.TempDir].
	Dir string
}

// FromIterator runs an iterator once, on the caller's goroutine, and keeps its items,
// so that they can be shuffled. The first error ends it, and a panic reaches the caller.
// To resume a run, or on each rank, the iterator must give the same items in the same order.
//
// Items that exceed opts.Memory are streamed from a private temporary file, which takes at
// most three quarters of the free space. The system deletes it when the set and its
// parts are garbage, or when the process ends in any way.
func FromIterator(ctx context.Context, fields []Field, items iter.Seq2[Item, error], opts IteratorOptions) (*Set, error) {
	set, err := records.FromIterator(ctx, fields, items, records.IteratorOptions(opts))
	return fromCodec(set), err
}

// FromArrays makes a set of one array for each field. It checks them, and does not copy them.
func FromArrays(fields []Field, arrays Fields) (*Set, error) {
	set, err := records.FromArrays(fields, arrays)
	return fromCodec(set), err
}
