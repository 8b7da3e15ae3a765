package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// A rowEncoder turns rows under one header into features.
type rowEncoder struct {
	columns []codec.Column // that are not ignored
	indices []int          // of each, in a row
	widths  []int          // of its features
	unseen  []int          // how many of its cells were of no known category
	mark    cells.Mark
	missing cells.MissingWords
}

func newRowEncoder(columns []codec.Column, h sniff.Header) (*rowEncoder, error) {
	e := &rowEncoder{columns: codec.Used(columns), unseen: make([]int, len(columns))}
	for _, c := range e.columns {
		index, err := h.Find(c.Name)
		if err != nil {
			return nil, err
		}
		e.indices = append(e.indices, index)
		e.widths = append(e.widths, c.Features())
	}
	return e, nil
}

// encode sets features that start as zeros. On an error it also gives the column.
func (e *rowEncoder) encode(features []float32, row []string) (*codec.Column, error) {
	for i := range e.columns {
		c := &e.columns[i]
		cell := row[e.indices[i]]
		var err error
		switch c.As {
		case codec.AsNumber:
			err = c.EncodeNumber(features, cell, e.mark)
		case codec.AsDate:
			err = encodeDate(c, features, cell)
		default:
			isKnown := encodeCategory(c, features, cell, e.mark)
			if !isKnown && !e.missing.Has(cell) {
				e.unseen[i]++
			}
		}
		if err != nil {
			return c, err
		}
		features = features[e.widths[i]:]
	}
	return nil, nil
}

// encodeCategory reports whether the cell is one of the column's categories.
func encodeCategory(c *codec.Column, features []float32, cell string, mark cells.Mark) bool {
	rare, isRare := slices.BinarySearch(c.Rarer, mark.Canonical(cell))
	if isRare {
		features[len(c.Categories)] = c.RarerFeature(rare)
		return true
	}
	common := cells.FindCategory(c.Categories, cell, mark)
	if common >= 0 {
		features[common] = 1
	}
	return common >= 0
}

// EncodeRow turns the cells of one row, by column name, into a batch of one item.
func EncodeRow(schema codec.Schema, named map[string]string) (*tensor.Dense, error) {
	names := slices.Sorted(maps.Keys(named))
	e, err := newRowEncoder(schema.Columns, sniff.NewHeader(names))
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	row := make([]string, len(names))
	for _, index := range e.indices {
		cell := strings.TrimSpace(files.Normalise(named[names[index]]))
		if schema.Dialect.Missing == nil || !schema.Dialect.Missing.Has(cell) {
			row[index] = cell
		}
	}
	if err := e.settleMark(row, schema.Dialect); err != nil {
		return nil, err
	}
	features := make([]float32, schema.Shape[0])
	column, err := e.encode(features, row)
	if err != nil {
		return nil, fault.Inputf("column %q: %w", column.Name, err)
	}
	return codec.Dense(features, 1, schema.Shape), nil
}

// settleMark reads a cell that may mean two numbers as the training file meant it,
// unless the rest of the row contradicts that. In a row with both marks, the training
// file's holds, so that no number which is written as it was there can be outvoted.
func (e *rowEncoder) settleMark(row []string, trained sniff.Dialect) error {
	vote := cells.Vote{PointIsPlain: trained.Decimal != ","}
	ambiguous := -1
	for i, index := range e.indices {
		if e.columns[i].As == codec.AsNumber && vote.Add(row[index]) {
			ambiguous = i
		}
	}
	mark, decided := vote.Result()
	if !decided && trained.Decimal != "" {
		mark = cells.Mark(trained.Decimal[0])
		decided = true
	}
	if vote.IsSplit() {
		mark = cells.Mark(cmp.Or(trained.Decimal, ".")[0])
	}
	e.mark = mark
	if ambiguous >= 0 && (!decided || trained.Decimal != "" && trained.Decimal != string(mark)) {
		return fault.Inputf("column %q: %s; write it with no mark between thousands", e.columns[ambiguous].Name, cells.TwoReadings(row[e.indices[ambiguous]]))
	}
	return nil
}
