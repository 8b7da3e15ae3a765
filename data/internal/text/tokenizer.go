package text

import (
	"bufio"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// A tokenizer turns a plain text into symbols, a piece at a time, so that the text need not fit in memory.
type tokenizer struct {
	split bufio.SplitFunc
	// encode gives symbols that are valid until its next call.
	encode func(piece []byte) ([]int32, error)
}

func newTokenizer(s codec.Schema) (tokenizer, error) {
	if s.InputAs != AsBPE {
		return tokenizer{splitBlocks, newCharacterEncoder(s.Classes).encode}, nil
	}
	e, err := newBPEEncoder(s)
	if err != nil {
		return tokenizer{}, fault.Inputf("the model's record of its symbols is damaged: %w", err)
	}
	return tokenizer{splitPieces, func(piece []byte) ([]int32, error) { return e.encode(piece), nil }}, nil
}

// splitBlocks is a [bufio.SplitFunc] that takes all the whole characters there are.
func splitBlocks(text []byte, atEOF bool) (advance int, block []byte, err error) {
	end := len(text)
	if !atEOF && end > 0 {
		end-- // the last character may be incomplete
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, text[:end], nil
}

// eachPiece visits the pieces of a text, with their offsets in bytes.
func eachPiece(ctx context.Context, text io.Reader, split bufio.SplitFunc, visit func(piece []byte, offset int) error) error {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, bufio.MaxScanTokenSize), bufio.MaxScanTokenSize)
	scanner.Split(split)
	offset := 0
	for scanner.Scan() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(scanner.Bytes(), offset); err != nil {
			return err
		}
		offset += len(scanner.Bytes())
	}
	return scanner.Err()
}

// A characterEncoder has a symbol for each code point. It counts lines, to place one that it lacks.
type characterEncoder struct {
	// numbers has, by code point, 1 more than its symbol, or 0.
	numbers      []int32
	vocabulary   int
	line, column int
	symbols      []int32
}

func newCharacterEncoder(symbols []string) *characterEncoder {
	e := &characterEncoder{vocabulary: len(symbols), line: 1, column: 1}
	for i, symbol := range symbols {
		r, _ := utf8.DecodeRuneInString(symbol)
		if string(r) != symbol { // a program may name the symbols as it likes
			continue
		}
		if int(r) >= len(e.numbers) {
			e.numbers = append(e.numbers, make([]int32, int(r)+1-len(e.numbers))...)
		}
		e.numbers[r] = int32(i) + 1
	}
	return e
}

func (e *characterEncoder) encode(text []byte) ([]int32, error) {
	e.symbols = e.symbols[:0]
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		isInvalid := r == utf8.RuneError && size == 1
		if isInvalid || int(r) >= len(e.numbers) || e.numbers[r] == 0 {
			return nil, fault.Inputf("line %d, column %d: %q is not among the %d symbols of the training text", e.line, e.column, text[:size], e.vocabulary)
		}
		e.symbols = append(e.symbols, e.numbers[r]-1)
		e.column++
		if r == '\n' {
			e.line++
			e.column = 1
		}
		text = text[size:]
	}
	return e.symbols, nil
}

const byteOrderMark = "\uFEFF"

// Encode is data.Schema.EncodeText.
func Encode(s codec.Schema, text string) ([]int32, error) {
	text = files.Normalise(strings.TrimPrefix(text, byteOrderMark))
	if s.InputAs != AsBPE {
		return newCharacterEncoder(s.Classes).encode([]byte(text))
	}
	t, err := newTokenizer(s)
	if err != nil {
		return nil, err
	}
	var all []int32
	err = eachPiece(context.Background(), strings.NewReader(text), t.split, func(piece []byte, _ int) error {
		symbols, err := t.encode(piece)
		all = append(all, symbols...)
		return err
	})
	return all, err
}

// Decode is data.Schema.DecodeText.
func Decode(s codec.Schema, symbols []int32) string {
	spelling := Spell(symbols, s.Classes, asCharacters)
	if s.InputAs != AsBPE {
		return spelling
	}
	return string(appendBytes(nil, spelling))
}
