package serve

import (
	"bytes"
	"compress/gzip"
	"context"
	"image"
	"io"
	"runtime"
	"unicode/utf8"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// The largest inputs.
const (
	maxImageBytes = 256 << 20
	maxTableBytes = 16 << 20 // of a row, or of a series
	maxLineBytes  = 1 << 20
)

// maxTableRows bounds a series, since a short row takes far more memory than its bytes.
const maxTableRows = 1 << 19

// decodingBudget is the memory that the calls of one model share for their inputs.
const decodingBudget = 512 << 20

// What decoding may take of the budget, at worst.
const (
	// A progressive JPEG keeps an int32 coefficient for each sample, beside the image and its upright copy.
	bytesPerPixel = 24
	// A cell or a word of one letter becomes a string, in lists that grow by copying.
	bytesPerTextByte = 128
	// A number is copied as it is, as a float64, and encoded.
	bytesPerNumber = 16
)

// reserve waits for some of the budget, or for all of it if that is not enough.
func (m *Model) reserve(memory int64) (release func()) {
	share := min(memory, decodingBudget)
	_ = m.memory.Acquire(context.Background(), share) // only a context could fail it
	return func() {
		if share == decodingBudget {
			// Otherwise the next such input is decoded beside the garbage of this one.
			runtime.GC()
		}
		m.memory.Release(share)
	}
}

// decodedSize goes by an image's header. A file with none takes nothing, since it is refused unread.
func decodedSize(file []byte) int64 {
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return 0
	}
	return int64(min(float64(config.Width)*float64(config.Height)*bytesPerPixel, decodingBudget))
}

// readAtMost comes before any wait, so that a slow client holds up nobody.
func readAtMost(what string, r io.Reader, limit int) ([]byte, error) {
	if r == nil {
		return nil, fault.Inputf("%s is nil", what)
	}
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		return nil, fault.Inputf("%s: %w", what, err)
	case len(content) > limit:
		return nil, tooLarge(what, limit)
	}
	return content, nil
}

func tooLarge(what string, limit int) error {
	return fault.Inputf("%s is over the limit of %d MiB", what, limit>>20)
}

// withTable reads a CSV file, and lends a net to decode it with.
func (m *Model) withTable(r io.Reader, use func(*engine.Net, io.Reader) error) error {
	file, err := readAtMost(theTable, r, maxTableBytes)
	if err != nil {
		return err
	}
	memory := int64(len(file)) * bytesPerTextByte
	if isGzip(file) {
		memory = decodingBudget
	}
	return m.with(memory, func(net *engine.Net) error {
		content, err := unpacked(file)
		if err != nil {
			return err
		}
		if max(bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r"))) > maxTableRows {
			return fault.Inputf("%s has over %d rows: send only the last of them", theTable, maxTableRows)
		}
		return use(net, bytes.NewReader(content))
	})
}

const theTable = "the table"

// unpacked bounds a gzipped file, which the readers would unpack to any size.
func unpacked(file []byte) ([]byte, error) {
	if !isGzip(file) {
		return file, nil
	}
	packed, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, fault.Inputf("%s: %w", theTable, err)
	}
	content, err := readAtMost(theTable, packed, maxTableBytes)
	if isGzip(content) {
		return nil, fault.Inputf("%s is gzipped twice", theTable)
	}
	return content, err
}

func isGzip(file []byte) bool { return bytes.HasPrefix(file, []byte("\x1f\x8b")) }

// truncated shortens a text between code points.
func truncated(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
