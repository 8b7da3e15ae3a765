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
	Describe() Description
	// Recognise says how well a source matches the kind.
	Recognise(ctx context.Context, probe Probe) (Match, error)

	// Fit infers a schema from the items that opts does not hold out, and encodes
	// both parts by it. test is nil if there is none.
	Fit(ctx context.Context, src files.Source, opts Options) (train, test *Set, err error)
	Reader
	// Numbers encodes count items that are given as the numbers that a file would hold.
	Numbers(schema Schema, values []float64, count int) (*tensor.Dense, error)

	// Split holds out about n items, where 0 < n < set.Len().
	Split(set *Set, n int, seed uint64) (rest, held *Set, err error)
	// Check refuses a schema that Fit could not have made.
	Check(schema Schema) error
}

// A Reader reads files by a schema.
type Reader interface {
	// Apply is Fit with the schema given. On the training file, it gives the same sets.
	Apply(ctx context.Context, src files.Source, schema Schema, opts Options) (train, test *Set, err error)
	// Inputs encodes what a model is to predict from, and names each item.
	Inputs(ctx context.Context, sources []files.Source, schema Schema, opts Options) (*Set, []string, error)
}

// A Description is what package data needs to know of a kind.
type Description struct {
	// Kind is what the items are to a model.
	Kind Kind
	// Name is for a codec whose items are of another's kind, as sounds may be arrays.
	// Every model of that kind then takes them. It is saved, so it can never change.
	Name string
	// Takes lists the fields of Options, beyond those of the dialect, that mean something for the kind.
	Takes []string
	// HasSignature marks a kind that knows its files by their first bytes or their names. It is asked about
	// every source. Any other is asked only about a single file, and only if the model takes it.
	HasSignature bool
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
