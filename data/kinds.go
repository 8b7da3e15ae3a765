package data

import (
	"cmp"
	"context"
	"slices"

	"github.com/origo/origo/data/internal/arrays"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/ratings"
	"github.com/origo/origo/data/internal/records"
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

// codecs has a line for each kind. Of two that match a source equally well, the earlier reads it.
var codecs = []codec.Codec{
	arrays.Codec{},
	images.Codec{},
	ratings.Codec{},
	series.Codec{},
	text.Pairs{},
	text.Lines{},
	table.Codec{},
	text.Plain{},
}

// AllKinds lists every kind that a file can hold. As [Options.Kinds], it makes [Load]
// find the kind of a source, with no model in mind.
func AllKinds() (kinds []Kind) {
	for _, c := range codecs {
		if c.Describe().Name == "" {
			kinds = append(kinds, kindOf(c))
		}
	}
	return kinds
}

func kindOf(c codec.Codec) Kind { return c.Describe().Kind }

// nameOf is what messages call the data that a codec reads.
func nameOf(c codec.Codec) string { return cmp.Or(c.Describe().Name, string(kindOf(c))) }

// takes is nameOf for the codec that a schema calls for.
func (s Schema) takes() string { return cmp.Or(s.Codec, string(s.Kind)) }

// codecOf takes a program's own kind, or none, as arrays.
func codecOf(schema Schema) codec.Codec {
	for _, c := range codecs {
		if nameOf(c) == schema.takes() {
			return c
		}
	}
	return arrays.Codec{}
}

// choose finds the codec that matches a source best. It logs a choice by content
// among more than a table and a text.
func choose(ctx context.Context, src files.Source, opts codec.Options) (codec.Codec, error) {
	kinds := opts.Kinds
	byContent := codecsWhere(func(d codec.Description) bool { return !d.HasSignature && slices.Contains(kinds, d.Kind) })
	isSettled := len(kinds) == 1 && len(byContent) == 1
	isPlain := !slices.ContainsFunc(byContent, func(c codec.Codec) bool { return kindOf(c) != Table && kindOf(c) != Text })
	if isPlain && !isSettled {
		byContent = []codec.Codec{table.Codec{}, text.Plain{}}
	}
	asked := codecsWhere(func(d codec.Description) bool { return d.HasSignature })
	if !isSettled {
		asked = append(asked, byContent...)
	}

	probe := codec.NewProbe(src, opts)
	chosen := byContent[len(byContent)-1] // if none matches, its reader says what is wrong
	best := codec.NoMatch
	for _, c := range asked {
		match, err := c.Recognise(ctx, probe)
		if err != nil || match == codec.Certain {
			return c, err
		}
		if match > best {
			chosen = c
			best = match
		}
	}
	if !isPlain && !isSettled {
		opts.Logf("%s: read as %s; %s changes that", src.Name, nameOf(chosen), opts.OptionSet("Kinds", "KIND"))
	}
	return chosen, nil
}

func codecsWhere(test func(codec.Description) bool) []codec.Codec {
	return slices.DeleteFunc(slices.Clone(codecs), func(c codec.Codec) bool { return !test(c.Describe()) })
}

// readerOf finds the codec that reads a source by a schema, and refuses another kind of data.
func readerOf(ctx context.Context, src files.Source, schema Schema, opts codec.Options) (codec.Reader, error) {
	if len(schema.Named) > 0 && (schema.Kind != Images || records.NamesFields(src, codec.Schema(schema), opts)) {
		return records.Reader{}, nil
	}
	opts.Kinds = []Kind{schema.Kind}
	c, err := choose(ctx, src, opts)
	if err == nil && nameOf(c) != schema.takes() {
		err = wrongKind(src.Name, Kind(nameOf(c)), schema)
	}
	return c, err
}
