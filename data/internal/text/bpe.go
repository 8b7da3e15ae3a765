package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

// Byte-pair encoding (BPE) is that of GPT-2. A text is split into pieces, which are roughly
// words with the space before them. A piece starts as a symbol for each byte, and the
// adjacent pair with the earliest merge is joined until no pair has one.

// AsBPE is the Schema.InputAs of a text in byte-pair encoding.
const AsBPE = "bpe"

const (
	// maxPieceBytes bounds the time and memory for a text with no spaces. GPT-2 has no such limit.
	maxPieceBytes = 1024
	// maxCachedPieces bounds the encoder's memory for a text of many different words.
	maxCachedPieces = 1 << 16
)

// byteLetters spells each byte as a printable character, as GPT-2 does, so that any symbol is valid in JSON.
var byteLetters = func() (letters [256]rune) {
	substitute := rune(256)
	for b := range rune(256) {
		letters[b] = b
		if b == ' ' || !unicode.IsPrint(b) {
			letters[b] = substitute
			substitute++
		}
	}
	return letters
}()

// byteSymbols are the first 256 symbols of a vocabulary, in GPT-2's order.
func byteSymbols() (symbols []string) {
	for _, letter := range slices.Sorted(slices.Values(byteLetters[:])) {
		symbols = append(symbols, string(letter))
	}
	return symbols
}

// appendBytes adds the bytes that a symbol spells. A special symbol may hold other characters, which stand for themselves.
func appendBytes(content []byte, symbol string) []byte {
	for _, letter := range symbol {
		if b := slices.Index(byteLetters[:], letter); b >= 0 {
			content = append(content, byte(b))
		} else {
			content = utf8.AppendRune(content, letter)
		}
	}
	return content
}

// splitPieces is a [bufio.SplitFunc] for GPT-2's pattern:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func splitPieces(text []byte, atEOF bool) (advance int, piece []byte, err error) {
	if len(text) == 0 || !atEOF && len(text) < maxPieceBytes+2*utf8.UTFMax {
		return 0, nil, nil
	}
	n := pieceLength(text)
	return n, text[:n], nil
}

var contractions = []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}

func pieceLength(text []byte) int {
	if text[0] == '\'' {
		for _, c := range contractions {
			if len(text) >= len(c) && string(text[:len(c)]) == c {
				return len(c)
			}
		}
	}
	end := 0
	if text[0] == ' ' && len(text) > 1 {
		end = 1 // the space joins whatever follows
	}
	class, _ := firstClass(text[end:])
	lastStart := 0
	for end < min(len(text), maxPieceBytes) {
		next, size := firstClass(text[end:])
		if next != class {
			if class == spaceClass && lastStart > 0 {
				return lastStart // the last space is left for the next piece
			}
			break
		}
		lastStart = end
		end += size
	}
	return end
}

type characterClass int

const (
	letterClass characterClass = iota
	numberClass
	spaceClass
	otherClass // invalid bytes too
)

func firstClass(text []byte) (class characterClass, size int) {
	r, size := utf8.DecodeRune(text)
	switch {
	case unicode.IsLetter(r):
		return letterClass, size
	case unicode.IsNumber(r):
		return numberClass, size
	case unicode.IsSpace(r):
		return spaceClass, size
	}
	return otherClass, size
}

// A symbolPair is two adjacent symbols.
type symbolPair struct{ left, right int32 }

type merge struct {
	rank   int
	result int32
}

// A bpeEncoder is for one goroutine.
type bpeEncoder struct {
	bytes  [256]int32
	merges map[symbolPair]merge
	cache  map[string][]int32
}

// newBPEEncoder refuses a vocabulary that could not encode every text.
func newBPEEncoder(s codec.Schema) (*bpeEncoder, error) {
	numbers := make(map[string]int32, len(s.Classes))
	for i, symbol := range s.Classes {
		numbers[symbol] = int32(i)
	}
	e := &bpeEncoder{merges: make(map[symbolPair]merge, len(s.Merges)), cache: map[string][]int32{}}
	for b, letter := range byteLetters {
		number, ok := numbers[string(letter)]
		if !ok {
			return nil, fault.Inputf("the vocabulary lacks byte %d (%q), so it is not one of byte-level BPE", b, letter)
		}
		e.bytes[b] = number
	}
	for rank, line := range slices.Backward(s.Merges) { // so that the first of two equal ones holds
		left, right, _ := strings.Cut(line, " ")
		leftNumber, hasLeft := numbers[left]
		rightNumber, hasRight := numbers[right]
		result, hasResult := numbers[left+right]
		if !hasLeft || !hasRight || !hasResult {
			return nil, fault.Inputf("merge %d, %.60q, is not two symbols of the vocabulary that make a third", rank+1, line)
		}
		e.merges[symbolPair{leftNumber, rightNumber}] = merge{rank, result}
	}
	return e, nil
}

// encode gives the symbols of a piece, which the caller must not change.
func (e *bpeEncoder) encode(piece []byte) []int32 {
	if symbols, ok := e.cache[string(piece)]; ok {
		return symbols
	}
	symbols := e.unmerged(piece)
	for {
		pair, found := e.earliestPair(symbols)
		if !found {
			break
		}
		symbols = mergeAll(symbols, pair, e.merges[pair].result)
	}
	if len(e.cache) == maxCachedPieces {
		clear(e.cache)
	}
	const longestCached = 64 // longer pieces seldom recur
	if len(piece) <= longestCached {
		e.cache[string(piece)] = symbols
	}
	return symbols
}

func (e *bpeEncoder) unmerged(piece []byte) []int32 {
	symbols := make([]int32, len(piece))
	for i, b := range piece {
		symbols[i] = e.bytes[b]
	}
	return symbols
}

func (e *bpeEncoder) earliestPair(symbols []int32) (earliest symbolPair, found bool) {
	rank := 0
	for i := 1; i < len(symbols); i++ {
		pair := symbolPair{symbols[i-1], symbols[i]}
		if m, ok := e.merges[pair]; ok && (!found || m.rank < rank) {
			earliest = pair
			rank = m.rank
			found = true
		}
	}
	return earliest, found
}

// mergeAll replaces each occurrence of a pair, from the left and in place.
func mergeAll(symbols []int32, pair symbolPair, result int32) []int32 {
	merged := symbols[:0]
	for i := 0; i < len(symbols); i++ {
		if i+1 < len(symbols) && symbols[i] == pair.left && symbols[i+1] == pair.right {
			merged = append(merged, result)
			i++
		} else {
			merged = append(merged, symbols[i])
		}
	}
	return merged
}
