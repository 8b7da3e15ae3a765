package files

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/origo/origo/internal/fault"
)

// A Decoding says how to turn a file's bytes into text.
type Decoding struct {
	Encoding string // a WHATWG name; with "", UTF-8 or UTF-16 with a byte-order mark
	Remedy   string // ends the message about an invalid byte
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalise removes the differences that come from the system a text was
// saved on: its line endings, and whether its accents are composed.
func Normalise(text string) string { return norm.NFC.String(newlines.Replace(text)) }

var (
	errZeroByte    = errors.New("zero byte")
	errInvalidByte = errors.New("invalid byte")
)

// Text returns all that OpenText reads.
func (f File) Text(d Decoding) (string, error) {
	r, err := f.OpenText(d)
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(r, MaxBytes+1))
	if n > MaxBytes {
		return "", Unreadable(f.Name, errTooLarge)
	}
	return text.String(), err
}

// TextHead returns the start of a text, as far as it is valid.
func (f File) TextHead(d Decoding) string {
	r, err := f.OpenText(d)
	if err != nil {
		return ""
	}
	defer func() { _ = r.Close() }()
	head, _ := io.ReadAll(io.LimitReader(r, HeadBytes))
	return string(head)
}

type textReader struct {
	io.Closer
	text             io.Reader
	source           File
	decoder          transform.Transformer
	filter           textFilter
	expected, remedy string // for messages
}

// OpenText reads a file as normalised UTF-8. Its errors are input errors.
func (f File) OpenText(d Decoding) (io.ReadCloser, error) {
	r := &textReader{source: f, expected: "UTF-8, or UTF-16 with a byte-order mark", remedy: d.Remedy}
	fallback := transform.Transformer(transform.Nop)
	isUTF8 := true
	if d.Encoding != "" {
		named, err := htmlindex.Get(d.Encoding)
		if err != nil {
			return nil, fault.Inputf("unknown encoding %q; use a WHATWG name, such as utf-8, utf-16le, windows-1252, latin1, shift_jis or gbk", d.Encoding)
		}
		r.expected = d.Encoding
		isUTF8 = named == unicode.UTF8
		if !isUTF8 {
			fallback = named.NewDecoder()
		}
	}
	content, closer, err := f.unpacked()
	if err != nil {
		return nil, err
	}
	// UTF-8 passes through as it is, and may hold a real U+FFFD. Any other
	// decoder writes one for invalid bytes. UTF-16's marks start with FE or FF.
	first, _ := content.Peek(1)
	r.filter.allowsFFFD = isUTF8 && string(first) < "\xfe"
	r.Closer = closer
	r.decoder = unicode.BOMOverride(fallback)
	r.text = transform.NewReader(content, transform.Chain(r.decoder, &r.filter, norm.NFC))
	return r, nil
}

func (r *textReader) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	switch err {
	case nil, io.EOF:
	case errZeroByte:
		err = fault.Inputf("%s: byte %d is zero, so this is not text, nor is it an image, IDX, CIFAR-10, NumPy or tar file; %s",
			r.source.Name, r.offset(), r.remedy)
	case errInvalidByte:
		err = fault.Inputf("%s: byte %d (line %d) is not valid %s; %s", r.source.Name, r.offset(), r.filter.lines+1, r.expected, r.remedy)
	default:
		err = Unreadable(r.source.Name, err)
	}
	return n, err
}

// offset finds the byte of the file where the filter stopped, by decoding
// again, a block at a time, into room for just what it passed.
func (r *textReader) offset() (offset int) {
	content, closer, err := r.source.unpacked()
	if err != nil {
		return 0
	}
	defer func() { _ = closer.Close() }()
	r.decoder.Reset()
	room := make([]byte, content.Size())
	for left := r.filter.passed; ; {
		block, err := content.Peek(content.Size())
		written, consumed, _ := r.decoder.Transform(room[:min(left, len(room))], block, err != nil)
		if consumed == 0 {
			return offset
		}
		_, _ = content.Discard(consumed) // which Peek has buffered
		offset += consumed
		left -= written
	}
}

// A textFilter follows a decoder. It ends every line with "\n", and stops at
// what is not text.
type textFilter struct {
	transform.NopResetter
	allowsFFFD    bool
	passed, lines int
	afterCR       bool
}

func (f *textFilter) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	defer func() { f.passed += nSrc }()
	for nSrc < len(src) {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		c := src[nSrc]
		size := 1
		switch {
		case c == 0:
			return nDst, nSrc, errZeroByte
		case c == '\n' && f.afterCR:
		case c == '\n' || c == '\r':
			dst[nDst] = '\n'
			nDst++
			f.lines++
		case c < utf8.RuneSelf:
			size = printableRun(src[nSrc:min(len(src), nSrc+len(dst)-nDst)])
			nDst += copy(dst[nDst:], src[nSrc:nSrc+size])
		case !atEOF && !utf8.FullRune(src[nSrc:]):
			return nDst, nSrc, transform.ErrShortSrc
		default:
			var r rune
			r, size = utf8.DecodeRune(src[nSrc:])
			if r == utf8.RuneError && (size == 1 || !f.allowsFFFD) {
				return nDst, nSrc, errInvalidByte
			}
			nDst += copy(dst[nDst:], src[nSrc:nSrc+size])
		}
		nSrc += size
		f.afterCR = c == '\r'
	}
	return nDst, nSrc, nil
}

// printableRun measures the first byte and the printable ASCII that follows it.
func printableRun(text []byte) int {
	n := 1
	for n < len(text) && ' ' <= text[n] && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}
