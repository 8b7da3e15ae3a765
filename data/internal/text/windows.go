package text

import (
	"context"
	"encoding/binary"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/spool"
)

// A symbolStore keeps the symbols of a text, each in as few bytes as the vocabulary allows.
type symbolStore struct {
	spool *spool.Spool
	width int
	count int
	// scratch is reused by add.
	scratch []byte
}

// heldBytes is the memory of one symbol in a held set: an int32 input and an int32 target.
const heldBytes = 8

// newSymbolStore moves to a file once a set of its symbols would take more than memory.
func newSymbolStore(vocabulary, memory int) *symbolStore {
	width := 4
	switch {
	case vocabulary <= 1<<8:
		width = 1
	case vocabulary <= 1<<16:
		width = 2
	}
	return &symbolStore{spool: spool.New("", memory/heldBytes*width), width: width}
}

func (s *symbolStore) add(symbols []int32) error {
	s.scratch = s.scratch[:0]
	for _, symbol := range symbols {
		end := len(s.scratch) + s.width
		s.scratch = binary.LittleEndian.AppendUint32(s.scratch, uint32(symbol))[:end]
	}
	s.count += len(symbols)
	return s.spool.Append(s.scratch)
}

// read fills symbols from an index on. content is room for their bytes.
func (s *symbolStore) read(symbols []int32, first int, content []byte) error {
	if err := s.spool.ReadAt(content, int64(first)*int64(s.width)); err != nil {
		return err
	}
	for i := range symbols {
		switch s.width {
		case 1:
			symbols[i] = int32(content[i])
		case 2:
			symbols[i] = int32(binary.LittleEndian.Uint16(content[2*i:]))
		default:
			symbols[i] = int32(binary.LittleEndian.Uint32(content[4*i:]))
		}
	}
	return nil
}

// A span is the numbers [from, to).
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// windows is the [codec.Stream] of a text. Window i has the symbols from i*length
// as inputs, and those one further on as targets.
type windows struct {
	store  *symbolStore
	length int
	// spans are the windows that the stream has, so that a part of a text needs no list of them.
	spans []span
}

func (w windows) Len() (n int) {
	for _, s := range w.spans {
		n += s.len()
	}
	return n
}

func (w windows) Fields() []codec.Field {
	return []codec.Field{
		{Name: codec.InputsField, DType: codec.Int32, Shape: []int{w.length}},
		{Name: codec.TargetsField, DType: codec.Int32, Shape: []int{w.length}, Target: true},
	}
}

func (w windows) Read(ctx context.Context, rows []int32) (codec.Fields, error) {
	inputs := make([]int32, 0, len(rows)*w.length)
	targets := make([]int32, 0, len(rows)*w.length)
	symbols := make([]int32, w.length+1)
	content := make([]byte, len(symbols)*w.store.width)
	for _, row := range rows {
		if err := w.store.read(symbols, w.windowOf(int(row))*w.length, content); err != nil {
			return nil, err
		}
		inputs = append(inputs, symbols[:w.length]...)
		targets = append(targets, symbols[1:]...)
	}
	return codec.Fields{
		codec.InputsField:  codec.Dense(inputs, len(rows), []int{w.length}),
		codec.TargetsField: codec.Dense(targets, len(rows), []int{w.length}),
	}, ctx.Err()
}

// windowOf is the number in the whole text of one of the stream's rows.
func (w windows) windowOf(row int) int {
	spans := w.spans
	for row >= spans[0].len() {
		row -= spans[0].len()
		spans = spans[1:]
	}
	return spans[0].from + row
}

func (w windows) Subset(rows []int32) codec.Stream {
	var kept []span
	for _, row := range rows {
		kept = append(kept, span{int(row), int(row) + 1})
	}
	return w.part(kept...)
}

// part is the stream of some spans of its rows.
func (w windows) part(rows ...span) windows {
	var spans []span
	for _, wanted := range rows {
		firstRow := 0
		for _, s := range w.spans {
			from := max(wanted.from-firstRow, 0)
			to := min(wanted.to-firstRow, s.len())
			if from < to {
				spans = append(spans, span{s.from + from, s.from + to})
			}
			firstRow += s.len()
		}
	}
	return windows{w.store, w.length, spans}
}

// set is nil for no windows. It holds them if the store needed no file.
func (w windows) set(ctx context.Context, schema codec.Schema) (*codec.Set, error) {
	if w.Len() == 0 {
		return nil, nil
	}
	set := &codec.Set{Schema: schema.Clone(), Stream: w}
	if w.store.spool.InMemory() {
		return set.InMemory(ctx, codec.Ascending(0, w.Len()))
	}
	return set, nil
}
