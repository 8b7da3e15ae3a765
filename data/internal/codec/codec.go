// Package codec is the contract between package data and the package of each kind
// of data, and what those kinds share: the schema, the set and the split.
package codec

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/files"
)

// A Codec turns one kind of data into numbers. It has no state: Fit infers a
// schema, and every other method goes by one that Check has passed.
type Codec interface {
	Kind() Kind
	// Takes lists the fields of Options, beyond those of the dialect, that mean something for the kind.
	Takes() []string
	// Recognises reports whether a source seems to hold the kind.
	Recognises(src files.Source, opts Options) (bool, error)

	// Fit infers a schema from the items that opts does not hold out, and encodes
	// both parts by it. test is nil if there is none.
	Fit(ctx context.Context, src files.Source, opts Options) (train, test *Set, err error)
	// Apply is Fit with the schema given. On the training file, it gives the same sets.
	Apply(ctx context.Context, src files.Source, schema Schema, opts Options) (train, test *Set, err error)
	// Inputs encodes what a model is to predict from, and names each item.
	Inputs(ctx context.Context, sources []files.Source, schema Schema, opts Options) (*Set, []string, error)
	// Numbers encodes count items that are given as the numbers that a file would hold.
	Numbers(schema Schema, values []float64, count int) (*tensor.Dense, error)

	// Split holds out about n items, where 0 < n < set.Len().
	Split(set *Set, n int, seed uint64) (rest, held *Set, err error)
	// Check refuses a schema that Fit could not have made.
	Check(schema Schema) error
}

// Kind is data.Kind.
type Kind string

// The kinds, which package data describes.
const (
	Images  Kind = "images"
	Text    Kind = "text"
	Table   Kind = "table"
	Arrays  Kind = "arrays"
	Series  Kind = "series"
	Lines   Kind = "lines"
	Pairs   Kind = "pairs"
	Ratings Kind = "ratings"
	Records Kind = "records"
)
