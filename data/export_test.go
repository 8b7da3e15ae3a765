package data

import (
	"slices"
	"testing"

	"github.com/origo/origo/data/internal/codec"
)

// AddCodec stands for a line in kinds.go, until the test ends.
func AddCodec(t *testing.T, c codec.Codec) {
	before := codecs
	codecs = append(slices.Clone(codecs), c)
	t.Cleanup(func() { codecs = before })
}
