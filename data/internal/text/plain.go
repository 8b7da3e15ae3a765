// Package text reads plain text, labelled lines, and pairs of texts.
//
// Labelled lines are split at tabs, or else as a table is. The label is the column with a usual
// name, or else the one that repeats most, and the text likewise is the longest. In fastText's
// form, a line with no label or with several is an error. A row with an empty text or a missing
// label is left out and counted.
//
// Each side of a pair is as long as its longest row, up to twice the length that covers 99% of the
// rows. Rare and unseen symbols of a target become the unknown symbol, and are measured as that.
//
// A plain text is streamed from a temporary file once it is large, at 1 byte a symbol for up to 256
// different ones and 2 bytes for up to 65,536. Only the order of its windows stays in memory. A
// pipe is read whole. A text for a trained model must fill that model's window.
package text

import (
	"bufio"
	"cmp"
	"context"
	"math"
	"unicode"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/spool"
	"github.com/origo/origo/internal/fault"
)

const (
	defaultWindow = 100
	// testParts is how many parts a text has, of which the last is held out. The
	// default window makes at least so many items of a short text.
	testParts = 10
)

// Plain is the [codec.Codec] of text.
type Plain struct{}

// Describe implements [codec.Codec].
func (Plain) Describe() codec.Description {
	return codec.Description{Kind: codec.Text, Takes: []string{"InputAs", "Vocabulary", "Tokenizer"}}
}

// Recognise implements [codec.Codec].
func (Plain) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	if probe.Options.InputAs == AsBPE || probe.Options.Tokenizer != "" {
		return codec.Asked, nil
	}
	return codec.AnyText, nil
}

// Fit implements [codec.Codec].
func (Plain) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	t := plainText{file: src.File, opts: opts}
	schema, err := t.fitSymbols(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := t.encode(ctx, schema); err != nil {
		return nil, nil, err
	}
	steps := t.store.count - 1 // from a symbol to the next
	window := min(cmp.Or(opts.UsualWindow, defaultWindow), steps/testParts)
	if opts.Window > 0 {
		window = min(opts.Window, steps)
	}
	schema.Shape = []int{max(1, window)}
	if schema.InputAs == AsBPE {
		opts.Logf("%s: %d symbols of byte-pair encoding, from a vocabulary of %d", src.Name, t.store.count, len(schema.Classes))
	}
	return t.divide(ctx, schema)
}

// Apply implements [codec.Codec].
func (Plain) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	t := plainText{file: src.File, opts: opts}
	if schema.InputAs == AsBPE {
		if err := t.reserveTestBytes(ctx); err != nil {
			return nil, nil, err
		}
	}
	if err := t.encode(ctx, schema); err != nil {
		return nil, nil, err
	}
	return t.divide(ctx, schema)
}

// Inputs implements [codec.Codec].
func (p Plain) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) {
		set, _, err := p.Apply(ctx, src, schema, opts)
		if err == nil && set.Inputs == nil {
			err = fault.Inputf("%s: is too long to predict from at once; divide it", src.Name)
		}
		if err != nil {
			return nil, nil, err
		}
		set.Targets = nil
		return set, codec.ItemNames(src.Name, set.Len()), nil
	})
}

// Numbers implements [codec.Codec].
func (Plain) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	return codec.WholeNumbers[int32](values, count, schema.Shape, 0, len(schema.Classes)-1)
}

// Split implements [codec.Codec].
func (Plain) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	total := set.Len()
	w, isStreamed := set.Stream.(windows)
	if !isStreamed {
		return set.Subsets(codec.Ascending(0, total-n), codec.Ascending(total-n, total))
	}
	rest = &codec.Set{Schema: set.Clone(), Stream: w.part(span{0, total - n})}
	held = &codec.Set{Schema: set.Clone(), Stream: w.part(span{total - n, total})}
	return rest, held, nil
}

// Check implements [codec.Codec].
func (Plain) Check(s codec.Schema) error {
	return s.CheckShape(len(s.Shape) == 1)
}

// A plainText is read from the start for each job, so that it need not fit in memory.
type plainText struct {
	file  files.File
	opts  codec.Options
	store *symbolStore
	// testBytes is the part that merges are not learned from, and testSymbols the symbols
	// of the pieces that start in it. Both are empty for a text of characters.
	testBytes, testSymbols span
}

func (t *plainText) eachPiece(ctx context.Context, split bufio.SplitFunc, visit func(piece []byte, offset int) error) error {
	text, err := t.file.OpenText(t.opts.Decoding())
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	return eachPiece(ctx, text, split, visit)
}

// fitSymbols gives a schema that lacks only its shape.
func (t *plainText) fitSymbols(ctx context.Context) (schema codec.Schema, err error) {
	if err := t.checkOptions(); err != nil {
		return schema, err
	}
	schema.Kind = codec.Text
	if t.opts.InputAs != AsBPE && t.opts.Tokenizer == "" {
		schema.Classes, err = t.characters(ctx)
		return schema, err
	}
	schema.InputAs = AsBPE
	if err := t.reserveTestBytes(ctx); err != nil {
		return schema, err
	}
	if t.opts.Tokenizer != "" {
		schema.Classes, schema.Merges, err = importTokenizer(t.opts.Tokenizer)
	} else {
		schema.Classes, schema.Merges, err = t.learnBPE(ctx)
	}
	return schema, err
}

func (t *plainText) checkOptions() error {
	o := t.opts
	switch {
	case o.InputAs != "" && o.InputAs != asCharacters && o.InputAs != AsBPE:
		return fault.Inputf("%s: holds text, for which %s takes characters or bpe, not %s", t.file.Name, o.Option("InputAs"), o.InputAs)
	case o.Tokenizer != "" && (o.Vocabulary != 0 || o.InputAs == asCharacters):
		return fault.Inputf("the tokenizer in %s settles the symbols: leave out %s and %s", o.Tokenizer, o.Option("InputAs"), o.Option("Vocabulary"))
	case o.Vocabulary != 0 && o.InputAs != AsBPE:
		return fault.Inputf("%s: holds text, for which %s needs %s", t.file.Name, o.Option("Vocabulary"), o.OptionSet("InputAs", AsBPE))
	case o.Vocabulary != 0 && o.Vocabulary < len(byteLetters):
		return fault.Inputf("%s is %d, and byte-pair encoding needs 256 symbols for the bytes alone", o.Option("Vocabulary"), o.Vocabulary)
	}
	return nil
}

// characters lists the code points of the whole text, in order, since a test could not be encoded without its own.
func (t *plainText) characters(ctx context.Context) (symbols []string, err error) {
	seen := make([]bool, unicode.MaxRune+1)
	err = t.eachPiece(ctx, splitBlocks, func(block []byte, _ int) error {
		for _, r := range string(block) {
			seen[r] = true
		}
		return nil
	})
	for r, isSeen := range seen {
		if isSeen {
			symbols = append(symbols, string(rune(r)))
		}
	}
	return symbols, err
}

// reserveTestBytes places the test part by bytes, since the symbols depend on what is left to learn from.
func (t *plainText) reserveTestBytes(ctx context.Context) error {
	if !t.opts.Holdout.On {
		return nil
	}
	total := 0
	err := t.eachPiece(ctx, splitBlocks, func(block []byte, _ int) error {
		total += len(block)
		return nil
	})
	if err != nil || total < 2 { // divide refuses so short a text
		return err
	}
	t.testBytes.from, t.testBytes.to, err = t.opts.Holdout.Span(t.file.Name, total, testParts)
	return err
}

func (t *plainText) learnBPE(ctx context.Context) (symbols, merges []string, err error) {
	seen := &pieceCounts{indices: map[string]int{}}
	err = t.eachPiece(ctx, splitPieces, func(piece []byte, offset int) error {
		if offset < t.testBytes.from || offset >= t.testBytes.to {
			seen.add(piece)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return learnMerges(ctx, seen, cmp.Or(t.opts.Vocabulary, defaultBPEVocabulary))
}

// encode fills the store.
func (t *plainText) encode(ctx context.Context, schema codec.Schema) error {
	tokenizer, err := newTokenizer(schema)
	if err != nil {
		return err
	}
	t.store = newSymbolStore(len(schema.Classes), cmp.Or(t.opts.Memory, spool.DefaultMemory))
	err = t.eachPiece(ctx, tokenizer.split, func(piece []byte, offset int) error {
		symbols, err := tokenizer.encode(piece)
		if err != nil {
			return fault.Inputf("%s: %w", t.file.Name, err)
		}
		if offset < t.testBytes.from {
			t.testSymbols.from += len(symbols)
		}
		if offset < t.testBytes.to {
			t.testSymbols.to += len(symbols)
		}
		return t.store.add(symbols)
	})
	if err == nil {
		err = t.store.spool.Flush()
	}
	if err != nil {
		t.store.spool.Discard()
	}
	return err
}

// divide splits the text into consecutive windows, and drops the part of one that remains.
func (t *plainText) divide(ctx context.Context, schema codec.Schema) (train, test *codec.Set, err error) {
	length := schema.Shape[0]
	count := (t.store.count - 1) / length
	switch {
	case count < 1:
		return nil, nil, fault.Inputf("%s: the text is too short: one item takes %d symbols, and it has %d", t.file.Name, length+1, t.store.count)
	case count > math.MaxInt32:
		return nil, nil, fault.Inputf("%s: makes %d windows, over the limit of %d; %s makes fewer", t.file.Name, count, math.MaxInt32, t.opts.OptionSet("Window", "N"))
	}
	held, err := t.testWindows(count, length)
	if err != nil {
		return nil, nil, err
	}
	all := windows{t.store, length, []span{{0, count}}}
	train, err = all.part(span{0, held.from}, span{held.to, count}).set(ctx, schema)
	if err != nil {
		return nil, nil, err
	}
	test, err = all.part(held).set(ctx, schema)
	return train, test, err
}

// testWindows are those that lie wholly in the reserved bytes. Where none does, as
// in a very short text, they are chosen by their count, as for characters.
func (t *plainText) testWindows(count, length int) (span, error) {
	within := span{(t.testSymbols.from + length - 1) / length, (t.testSymbols.to - 1) / length}
	if 0 < within.len() && within.len() < count {
		return within, nil
	}
	from, to, err := t.opts.Holdout.Span(t.file.Name, count, testParts)
	return span{from, to}, err
}
