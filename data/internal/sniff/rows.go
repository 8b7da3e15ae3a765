package sniff

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// MaxRowBytes limits one row.
const MaxRowBytes = 16 << 20

// A Row is a record of a CSV file, with no space around its cells.
type Row struct {
	Line  int // where it starts, from 1
	Cells []string
}

// Length counts all cells.
func (r Row) Length() int { return len(r.Cells) }

// Width leaves out the empty cells at the end.
func (r Row) Width() int {
	n := len(r.Cells)
	for n > 0 && r.Cells[n-1] == "" {
		n--
	}
	return n
}

// Clone gives a row cells of its own, since readers reuse theirs.
func (r Row) Clone() Row { return Row{r.Line, slices.Clone(r.Cells)} }

// ReadRows yields the rows that are not blank, from a line on. It reuses their
// cells, empties those that opts.Missing lists, and ends at an error.
func ReadRows(f files.File, separator rune, from int, opts Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		text, err := f.OpenText(opts.Decoding())
		if err != nil {
			yield(Row{}, err)
			return
		}
		defer func() { _ = text.Close() }()
		room := &io.LimitedReader{R: text}
		if separator == whiteSpace {
			room.R = tabsAsSpaces(text)
		}
		records := csv.NewReader(room)
		records.Comma = separator
		records.FieldsPerRecord = -1
		records.ReuseRecord = true
		records.TrimLeadingSpace = separator != '\t' // which would swallow empty cells
		for {
			room.N = MaxRowBytes
			record, err := records.Read()
			syntax, isSyntax := errors.AsType[*csv.ParseError](err)
			switch {
			case room.N == 0:
				err = fault.Inputf("%s: a row is longer than the limit of %d MiB; a quote may be left open", f.Name, MaxRowBytes>>20)
			case err == io.EOF:
				return
			case isSyntax && syntax.StartLine < from:
				continue
			case isSyntax:
				err = fault.Inputf(`%s: row %d, column %d: %w; put such a cell in quotes and double those inside it, or name another %s than %q`,
					f.Name, syntax.StartLine, len(record)+1, syntax.Err, opts.Option("Separator"), separator)
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			for i, cell := range record {
				record[i] = strings.TrimSpace(cell)
			}
			line, _ := records.FieldPos(0)
			if separator == whiteSpace {
				record = mendSpaced(record)
			}
			r := Row{line, record}
			if line < from || r.Width() == 0 && !opts.Records {
				continue
			}
			opts.emptyMissing(record)
			if !yield(r, nil) {
				return
			}
		}
	}
}

// emptyMissing lets a number such as -999 stand for no value, before anything parses it.
func (o Options) emptyMissing(record []string) {
	if len(o.Missing) == 0 {
		return
	}
	for i, cell := range record {
		if o.Missing.Has(cell) {
			record[i] = ""
		}
	}
}

// A rowBatch owns the cells of its rows.
type rowBatch struct {
	rows  []Row
	cells []string
	err   error // that follows the rows
}

// readAhead is rows, read on another goroutine, since splitting a file into cells
// takes as long as all that is done with them.
func readAhead(rows iter.Seq2[Row, error]) iter.Seq2[Row, error] {
	const batchCells, batches = 1 << 13, 4
	return func(yield func(Row, error) bool) {
		full := make(chan *rowBatch, batches)
		empty := make(chan *rowBatch, batches)
		for range batches {
			empty <- &rowBatch{}
		}
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(empty)
		reader.Go(func() {
			defer close(full)
			b := <-empty
			for r, err := range rows {
				if err != nil {
					b.err = err
					break
				}
				b.cells = append(b.cells, r.Cells...)
				b.rows = append(b.rows, Row{r.Line, b.cells[len(b.cells)-len(r.Cells):]})
				if len(b.cells) < batchCells {
					continue
				}
				full <- b
				b = <-empty
				if b == nil {
					return
				}
			}
			full <- b
		})
		for b := range full {
			for _, r := range b.rows {
				if !yield(r, nil) {
					return
				}
			}
			if b.err != nil {
				yield(Row{}, b.err)
				return
			}
			b.rows = b.rows[:0]
			b.cells = b.cells[:0]
			empty <- b
		}
	}
}
