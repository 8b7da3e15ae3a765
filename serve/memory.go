package serve

import (
	"bytes"
	"compress/gzip"
	"context"
	"image"
	"io"
	"runtime"
	"unicode/utf8"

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
	// JSON is copied as it is split, and two bytes of it can spell a number.
	bytesPerJSONByte = 16
)

// reserving waits for some of the budget, or for all of it if that is not enough, and holds it during a call.
func (m *Model) reserving(ctx context.Context, memory int64, call func() error) error {
	share := min(memory, decodingBudget)
	if err := m.memory.Acquire(ctx, share); err != nil {
		return err
	}
	defer m.memory.Release(share)
	if share == decodingBudget {
		// Otherwise the next such input is decoded beside the garbage of this one.
		defer runtime.GC()
	}
	return call()
}

// pixelsOf goes by an image's header. A file with none has 0, since it is refused unread.
func pixelsOf(file []byte) int64 {
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return 0
	}
	return int64(min(float64(config.Width)*float64(config.Height), 1<<40))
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

// A limitError is an input error, for an input that only its size makes wrong.
type limitError struct{ error }

func (e limitError) Unwrap() error { return e.error }

func overLimit(format string, args ...any) error { return limitError{fault.Inputf(format, args...)} }

func tooLarge(what string, limit int) error {
	return overLimit("%s is over the limit of %.3g MiB", what, float64(limit)/(1<<20))
}

// withTable reserves the memory to decode a CSV file and so much besides, and unpacks the file.
func (m *Model) withTable(ctx context.Context, file []byte, besides int64, use func(io.Reader) error) error {
	if len(file) > maxTableBytes {
		return tooLarge(theTable, maxTableBytes)
	}
	memory := int64(len(file)) * bytesPerTextByte
	if isGzip(file) {
		memory = decodingBudget
	}
	return m.reserving(ctx, memory+besides, func() error {
		content, err := unpacked(file)
		if err != nil {
			return err
		}
		if max(bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r"))) > maxTableRows {
			return overLimit("%s has over %d rows: send only the last of them", theTable, maxTableRows)
		}
		return use(bytes.NewReader(content))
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
