package lower

import (
	"slices"
	"strconv"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// chunkBytes is what a main loop copies at once. Rows that are no multiple of it, such as the
// scores of GPT-2's 50,257 symbols, move in smaller pieces, or in bf16 by loads that block.
const chunkBytes = 16

// These say when aligning an operand repays its launch and its copy. They are estimates.
const (
	// The other operand's side of the result must be this long, so that several tiles read each element.
	fewestUsesToAlign = 3 * mostTileRows
	// Each multiprocessor must have so many multiply-adds.
	leastWorkToAlign = 1 << 22
)

// aligned gives a matmul's operand with rows of whole chunks: a copy that is padded with zeros,
// if it needs one and that pays. Each element takes part in `uses` of all the multiply-adds.
func (b *builder) aligned(operand backend.Buffer, uses, multiplyAdds int) backend.Buffer {
	columns := pitchOf(operand)
	size := operand.DType.Size()
	shape := slices.Clone(operand.Shape)
	shape[len(shape)-1] = roundUp(columns, chunkBytes/size)
	pays := uses >= fewestUsesToAlign && multiplyAdds >= leastWorkToAlign*b.target.Multiprocessors
	if !pays || columns*size%chunkBytes == 0 || shape.Len() > ir.MaxElements {
		return operand
	}
	padded := b.scratch(operand.DType, shape...)
	chunks := padded.Bytes() / chunkBytes
	b.run(footprint{reads: buffers(operand)}, flat("pad", "pad_rows_"+strconv.Itoa(size), chunks,
		word(Address(operand)), integer(columns), divisorOf(pitchOf(padded)*size/chunkBytes), integer(chunks), word(Address(padded))))
	return padded
}

// pitchOf is the length of an array's rows.
func pitchOf(b backend.Buffer) int { return b.Shape[len(b.Shape)-1] }
