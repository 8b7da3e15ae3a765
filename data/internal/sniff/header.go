package sniff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/internal/fault"
)

// Hints are what is known of a table before it is read. The zero value knows nothing.
type Hints struct {
	// Target is a column that was asked for, by name or by number.
	Target string
	// Columns are those that a model reads, and Dialect is that of its training file.
	Columns []string
	Dialect Dialect
	// Headerless says that the training file had no header.
	Headerless bool
	// NameColumns, if set, names the columns of a file that has no header, or refuses it.
	NameColumns func(width int) ([]string, error)
}

// expected lists the columns that a header should name.
func (h Hints) expected(width int) []string {
	// A small number may give the target's index, and may occur in the data.
	if number, err := strconv.Atoi(h.Target); h.Target == "" || err == nil && number <= width {
		return h.Columns
	}
	return append(slices.Clip(h.Columns), h.Target)
}

// needsColumns reports whether rows of one cell lack the target.
func (h Hints) needsColumns(rows []Row) bool {
	namesTarget := func(r Row) bool { return Key(r.Cells[0]) == Key(h.Target) }
	isFirst := h.Target == "1" || h.Target == DefaultName(0)
	return h.Target != "" && !isFirst && !slices.ContainsFunc(rows, namesTarget)
}

// findHeader returns the names of the columns, and the line where data starts.
func findHeader(name string, rows []Row, hints Hints, opts Options) (names []string, start int, err error) {
	if opts.Records {
		return ColumnNames(rows[0].Cells), rows[0].Line + 1, nil
	}
	at, isHeader := firstRow(rows, hints, opts)
	first := rows[at]
	if isHeader {
		if at > 0 {
			opts.Logf("%s: the header is row %d, and the rows above it are passed over", name, first.Line)
		}
		names, start = readHeader(name, rows[at:], opts)
		return names, start, nil
	}
	if i := slices.IndexFunc(rows[:at], isNoComment); i >= 0 {
		return nil, 0, fault.Inputf("%s: row %d is neither data nor a header for the %d columns of row %d; remove it, or give %s",
			name, rows[i].Line, len(first.Cells), first.Line, opts.LayoutOptions())
	}
	if hints.NameColumns == nil {
		return DefaultNames(len(first.Cells)), first.Line, nil
	}
	names, err = hints.NameColumns(len(first.Cells))
	if err != nil {
		return nil, 0, fault.Inputf("%s: %w", name, err)
	}
	return names, first.Line, nil
}

// readHeader is findHeader for rows that start with the header.
func readHeader(name string, rows []Row, opts Options) (names []string, start int) {
	header := rows[0]
	// An unnamed column at the end counts only if it holds something.
	width := 0
	for _, r := range rows {
		width = max(width, min(r.Width(), len(header.Cells)))
	}
	names = ColumnNames(header.Cells[:width])
	labels := countLabelRows(rows[1:])
	last := rows[labels]
	for _, r := range rows[1:][:labels] {
		opts.Logf("%s: row %d holds labels under the header, and is passed over", name, r.Line)
	}
	// Under a header of several levels, pandas names the first column in a row of its own.
	if labels > 0 && last.Width() == 1 {
		names[0] = ColumnNames(last.Cells)[0]
	}
	return names, last.Line + 1
}

func isComment(r Row) bool { return strings.HasPrefix(r.Cells[0], "#") }

func isNoComment(r Row) bool { return !isComment(r) }

// firstRow finds the header, or the first row of a table that has none.
func firstRow(rows []Row, hints Hints, opts Options) (at int, isHeader bool) {
	if opts.Header > 0 {
		return 0, true
	}
	if opts.Header == NoHeader {
		return max(0, slices.IndexFunc(rows, isNoComment)), false
	}
	width, _ := Commonest(rows, Row.Width)
	length, _ := Commonest(rows, Row.Length)
	// A title fills few cells. The first does not count, as an index has no name.
	isFull := func(r Row) bool {
		filled := len(slices.DeleteFunc(slices.Clone(r.Cells[1:]), func(cell string) bool { return cell == "" }))
		isLongComment := isComment(r) && r.Width() > length
		return width == 1 || len(r.Cells) >= width && 2*filled > width-1 && !isLongComment
	}
	expected := hints.expected(width)
	namesMost := func(r Row) bool { return isFull(r) && 2*NewHeader(r.Cells).Count(expected) > len(expected) }
	if at := slices.IndexFunc(rows, namesMost); at >= 0 {
		return at, true
	}
	at = max(0, slices.IndexFunc(rows, isFull))
	return at, !hints.Headerless && looksLikeHeader(rows[at], rows[at+1:])
}

// looksLikeHeader reports whether a row has a word above a column of numbers, counts
// the columns from 0, as pandas names them, or has only words that do not recur.
func looksLikeHeader(r Row, below []Row) bool {
	counts := len(r.Cells) > 2
	for i, cell := range r.Cells {
		if !cells.IsPlaceholder(cell) && !cells.IsNumber(cell) && Mostly(below, i, cells.IsNumber) {
			return true
		}
		counts = counts && (cell == strconv.Itoa(i) || r.Cells[0] == "" && (i == 0 || cell == strconv.Itoa(i-1)))
	}
	return counts || !slices.ContainsFunc(r.Cells, cells.IsNumber) && !recurs(r, below)
}

// recurs reports whether a row's cells are found again in most columns of categories.
func recurs(r Row, below []Row) bool {
	// Files that were joined repeat their header.
	below = slices.DeleteFunc(slices.Clone(below), func(other Row) bool { return slices.Equal(other.Cells, r.Cells) })
	lead := 0
	for column, cell := range r.Cells {
		switch {
		case cell == "":
		case occursIn(below, column, cell):
			lead++
		case repeats(below, column):
			lead--
		}
	}
	return lead > 0
}

// repeats reports whether a column has at most half as many values as rows.
func repeats(rows []Row, column int) bool {
	distinct := map[string]bool{}
	for _, r := range rows {
		if column < len(r.Cells) {
			distinct[r.Cells[column]] = true
		}
	}
	return 2*len(distinct) <= len(rows)
}
