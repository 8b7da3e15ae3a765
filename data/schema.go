package data

import (
	"io"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/table"
	"github.com/origo/origo/data/internal/text"
	"github.com/origo/origo/internal/fault"
)

// Schema says how raw files become items. A model keeps the schema of its
// training data, so that every later set is read the same way. Whatever reads
// by a schema checks it first, so a damaged one is an error. Its methods are safe
// for concurrent use.
type Schema codec.Schema

type (
	// A Column says how a table's cells become features.
	Column = codec.Column
	// A Scale turns x into (x - Mean) / Deviation.
	Scale = codec.Scale
)

func (s Schema) check() error {
	if err := codec.Schema(s).Check(); err != nil {
		return err
	}
	c := codecOf(s)
	if s.Codec != c.Describe().Name {
		return fault.Inputf("the model takes %q, which this version of origo does not read", s.Codec)
	}
	return c.Check(codec.Schema(s))
}

// checkFor also refuses a schema of a kind that has no use for what is given.
func (s Schema) checkFor(given string, kinds ...Kind) error {
	if !slices.Contains(kinds, Kind(s.takes())) {
		return fault.Inputf("the model takes %s, not %s", s.takes(), given)
	}
	return s.check()
}

// EncodeNumbers turns count items, given as the numbers that a training file
// would hold, into a batch. An image is its pixels from 0 to 255, with the
// channels last. A table's row is its columns in order, less the target and any
// that are ignored, with NaN for a missing value. A series is a window of steps,
// each with its target and then its other columns. A user is their rating of each of
// Symbols, or NaN.
func (s Schema) EncodeNumbers(values []float64, count int) (*tensor.Dense, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	switch inputs := codec.InputFields(s.Named); {
	case len(inputs) == 1:
		return inputs[0].Encode(values, count)
	case len(inputs) > 1:
		return nil, fault.Inputf("the model takes the fields %q, each by its name", codec.FieldNames(inputs))
	}
	return codecOf(s).Numbers(codec.Schema(s), values, count)
}

// EncodeImage turns an image file into a batch of one item, by the rules of
// training. It reads r to its end, so a server should limit r.
func (s Schema) EncodeImage(r io.Reader) (*tensor.Dense, error) {
	if err := s.checkFor("an image", Images); err != nil {
		return nil, err
	}
	return images.Encode(codec.Schema(s), r)
}

// EncodeRow turns the cells of one row, by column name, into a batch of one
// item, as [ReadInputs] would in a file. Every column that the model uses must be
// there, with "" for a missing value; others are passed over.
func (s Schema) EncodeRow(cells map[string]string) (*tensor.Dense, error) {
	if err := s.checkFor("a row of a table", Table); err != nil {
		return nil, err
	}
	return table.EncodeRow(codec.Schema(s), cells)
}

// EncodeText returns the symbols of a text, which it first normalises as [ReadText] does.
// With a symbol for each code point, one that the schema lacks is an error.
// Byte-pair encoding takes any bytes.
func (s Schema) EncodeText(content string) ([]int32, error) {
	if s.Kind != Text {
		return nil, fault.Inputf("the model takes %s, not text", s.Kind)
	}
	return text.Encode(codec.Schema(s), content)
}

// DecodeText is the inverse of [Schema.EncodeText]. It passes over a number that is no symbol.
// In byte-pair encoding a character may span symbols, so the text of just any
// symbols may not be valid UTF-8.
func (s Schema) DecodeText(symbols []int32) string { return text.Decode(codec.Schema(s), symbols) }

// HasTokenizer reports whether a folder has the files that [Options.Tokenizer] reads, as
// Hugging Face saves them: tokenizer.json, or vocab.json and merges.txt with any added_tokens.json.
func HasTokenizer(dir string) bool { return text.HasTokenizer(dir) }

// TokenizerSchema is that of windows of some length, of a text that the tokenizer in such a folder reads.
func TokenizerSchema(dir string, window int) (Schema, error) {
	schema, err := text.TokenizerSchema(dir, window)
	return Schema(schema), err
}

// EncodeLine turns a line of text into a batch of one item, for a model of lines
// or pairs. A line that is too long is truncated, as in training, but a source that is
// too long is an error.
func (s Schema) EncodeLine(line string) (*tensor.Dense, error) {
	if err := s.checkFor("a line of text", Lines, Pairs); err != nil {
		return nil, err
	}
	return text.EncodeLine(codec.Schema(s), line)
}

// SpellTarget turns a row of the targets of pairs, or of a prediction, into text. It
// stops at the end mark.
func (s Schema) SpellTarget(symbols []int32) string {
	if end := slices.Index(symbols, 0); end >= 0 {
		symbols = symbols[:end]
	}
	return text.Spell(symbols, s.Classes, s.TargetAs)
}

// SpellInput turns a row of the inputs of lines or pairs into text.
func (s Schema) SpellInput(symbols []int32) string { return text.Spell(symbols, s.Symbols, s.InputAs) }
