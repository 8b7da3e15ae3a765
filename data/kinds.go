package data

import (
	"slices"

	"github.com/origo/origo/data/internal/arrays"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/ratings"
	"github.com/origo/origo/data/internal/series"
	"github.com/origo/origo/data/internal/table"
	"github.com/origo/origo/data/internal/text"
)

// Kind is the sort of item that a set holds.
type Kind = codec.Kind

// The kinds of data.
const (
	// Images are uint8 inputs [N,H,W,C], with int32 class numbers [N] as targets.
	Images = codec.Images
	// Text is int32 symbol numbers [N,T], with the symbol that follows each
	// as targets [N,T].
	Text = codec.Text
	// Table is float32 inputs [N,F], encoded from the columns of a CSV file,
	// with int32 class numbers [N] or float32 [N,1] as targets.
	Table = codec.Table
	// Arrays are numbers in any shape, from a program or from NumPy's files.
	Arrays = codec.Arrays
	// Series is float32 inputs [N,T,F], standardised windows of a time series in
	// order of time, with the target's own past as feature 0. The targets are
	// float32 [N,K]: its next K values.
	Series = codec.Series
	// Lines are int32 inputs [N,T], numbers into Symbols that are padded at the
	// end with -1, with int32 class numbers [N] as targets.
	Lines = codec.Lines
	// Pairs have inputs [N,S] as Lines do. The targets are int32 [N,T], numbers
	// into Classes that are ended by class 0 and then padded with -1.
	Pairs = codec.Pairs
	// Ratings have a row for each user, and a column for each of the items that
	// Symbols names. Inputs are float32 [N,M]: 0 where the rating is not known, and
	// otherwise its index in Levels, from 1. The targets are the ratings to
	// predict, in the same form; those of a training set are its inputs.
	//
	// With [Options.Packed], a row holds the ratings of as many whole users as fit in M
	// slots. Inputs are float32 [N,3,M]: each slot's user, its item or -1, and its
	// rating as above. The targets [N,M] are those of the same slots. A model predicts
	// for a row's first user. [Set.KnownRatings] and [Set.TargetRatings] read either layout.
	Ratings = codec.Ratings
	// Records have several input fields or several target fields, which [Schema.Named] lists.
	Records = codec.Records
)

// Each list is in the order in which its codecs are asked about a source.
var (
	// binaryCodecs know their formats by a signature or a name, whatever a model takes.
	binaryCodecs = []codec.Codec{arrays.Codec{}, images.Codec{}}
	// textCodecs can only judge by content, so only those that a model takes are asked.
	textCodecs = []codec.Codec{text.Lines{}, ratings.Codec{}, series.Codec{}, table.Codec{}, text.Pairs{}, text.Plain{}}
)

// codecOf takes a program's own kind, or none, as arrays.
func codecOf(kind Kind) codec.Codec {
	for _, c := range slices.Concat(binaryCodecs, textCodecs) {
		if c.Kind() == kind {
			return c
		}
	}
	return arrays.Codec{}
}

// choose finds the codec for a source. It logs a choice among more than a table and a text.
func choose(src files.Source, schema *Schema, opts codec.Options) (codec.Codec, error) {
	if schema != nil {
		opts.Kinds = []Kind{schema.Kind}
	}
	c, err := firstToRecognise(binaryCodecs, src, opts)
	if c != nil || err != nil {
		return c, err
	}
	kinds := opts.Kinds
	candidates := slices.DeleteFunc(slices.Clone(textCodecs), func(c codec.Codec) bool { return !slices.Contains(kinds, c.Kind()) })
	if len(kinds) == 1 && len(candidates) == 1 {
		return candidates[0], nil
	}
	isPlain := !slices.ContainsFunc(candidates, func(c codec.Codec) bool { return c.Kind() != Table && c.Kind() != Text })
	if isPlain {
		candidates = []codec.Codec{table.Codec{}, text.Plain{}}
	}
	last := len(candidates) - 1
	c, err = firstToRecognise(candidates[:last], src, opts)
	if err != nil {
		return nil, err
	}
	if c == nil {
		c = candidates[last] // whose reader says what is wrong, if anything is
	}
	if !isPlain {
		opts.Logf("%s: read as %s; %s changes that", src.Name, c.Kind(), opts.OptionSet("Kinds", "KIND"))
	}
	return c, nil
}

// firstToRecognise returns nil if none does.
func firstToRecognise(codecs []codec.Codec, src files.Source, opts codec.Options) (codec.Codec, error) {
	for _, c := range codecs {
		recognises, err := c.Recognises(src, opts)
		if recognises || err != nil {
			return c, err
		}
	}
	return nil, nil
}
