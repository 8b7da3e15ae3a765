package text

import (
	"context"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// A sheet is a file of text in columns, held in memory: labelled lines, or pairs.
type sheet struct {
	sniff.Header
	name      string
	opts      codec.Options
	rows      []sniff.Row // each at least as long as the header
	hasHeader bool
}

// titleRows may lie above a header.
const titleRows = 10

// The usual names of columns, by which a row of words is known for a header.
var (
	textNames   = []string{"text", "sentence", "review", "message", "comment", "content", "tweet", "name", "word"}
	labelNames  = []string{"label", "class", "category", "sentiment", "target"}
	sourceNames = []string{"source", "src", "input"}
	targetNames = []string{"target", "tgt", "trg", "output", "translation", "pronunciation"}
	usualNames  = slices.Compact(slices.Sorted(slices.Values(slices.Concat(textNames, labelNames, sourceNames, targetNames))))
)

// readSheet reads a file that has at least two columns.
func readSheet(ctx context.Context, f files.File, known []string, opts codec.Options) (*sheet, error) {
	mayBeCSV := sniff.IsTable(f, opts.Target, opts.Options) || sniff.AreRegular(sniff.TakeSample(f, opts.Options).Rows)
	rows, err := splitRows(ctx, f, opts, mayBeCSV)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(rows, func(r sniff.Row) bool { return r.Width() > 1 })
	if first < 0 {
		return nil, fault.Inputf("%s: no line has two cells; put a tab between them, or name another %s", f.Name, opts.Option("Separator"))
	}
	at, hasHeader := findNames(rows, known, opts)
	if !hasHeader {
		at = first
	}
	return newSheet(f.Name, rows, at, hasHeader, opts)
}

// newSheet takes the rows from one on.
func newSheet(name string, rows []sniff.Row, from int, hasHeader bool, opts codec.Options) (*sheet, error) {
	rows = rows[from:]
	if from > 0 {
		opts.Logf("%s: the rows above row %d are passed over", name, rows[0].Line)
	}
	width, _ := sniff.Commonest(rows, sniff.Row.Width)
	if hasHeader {
		width = max(width, rows[0].Width())
	}
	s := &sheet{Header: sniff.NewHeader(sniff.DefaultNames(width)), name: name, opts: opts, rows: rows}
	if err := s.checkWidths(); err != nil {
		return nil, err
	}
	if hasHeader {
		return s, s.takeHeader()
	}
	return s, nil
}

// checkWidths refuses a row whose cells are not the sheet's columns. A spreadsheet pads
// every row to the widest, so columns at the end that few rows fill are passed over.
func (s *sheet) checkWidths() error {
	width := len(s.Names)
	length, _ := sniff.Commonest(s.rows, sniff.Row.Length)
	var wide []int
	for _, r := range s.rows {
		switch {
		case r.Length() >= width && r.Width() <= width:
		case r.Length() == length && length > width && width > 1:
			wide = append(wide, r.Line)
		default:
			return fault.Inputf("%s: row %d, which starts %.20q, has %d cells, but the file has %d columns; mend the row, or give %s",
				s.name, r.Line, r.Cells[0], r.Length(), width, s.opts.LayoutOptions())
		}
	}
	if len(wide) > 0 {
		s.opts.Logf("%s: passing over the unnamed cells after column %d, which few rows fill (%d of %d, from row %d)",
			s.name, width, len(wide), len(s.rows), wide[0])
	}
	return nil
}

// takeHeader names the columns after the first row.
func (s *sheet) takeHeader() error {
	if len(s.rows) == 1 {
		return fault.Inputf("%s: has no rows below its header; if that is data, give %s", s.name, s.opts.NoHeaderOption())
	}
	s.opts.Logf("%s: row %d is the header", s.name, s.rows[0].Line)
	s.Header = sniff.NewHeader(sniff.ColumnNames(s.rows[0].Cells[:len(s.Names)]))
	s.rows = s.rows[1:]
	s.hasHeader = true
	return nil
}

// findNames finds a header among the first rows. Since data is words too, it
// goes by the names that are known, or else by the usual ones.
func findNames(rows []sniff.Row, known []string, opts codec.Options) (at int, found bool) {
	if opts.Header != 0 {
		return 0, opts.Header > 0
	}
	for at, r := range rows[:min(len(rows), titleRows)] {
		h := sniff.NewHeader(r.Cells)
		isKnown := slices.ContainsFunc(known, func(name string) bool { return name != "" && !cells.IsNumeral(name) && h.Has(name) })
		if (at == 0 || r.Width() > 1) && (isKnown || h.Count(usualNames) > 1) {
			return at, true
		}
	}
	return 0, false
}

// firstNamed finds the first column that has one of some names, or returns -1.
func (s *sheet) firstNamed(names []string) int {
	for _, name := range names {
		if column, err := s.Find(name); err == nil {
			return column
		}
	}
	return -1
}

// namedColumns finds the input and the target by their likely names. Either may be -1.
func (s *sheet) namedColumns(inputNames, targetNames []string) (input, target int) {
	input = s.firstNamed(inputNames)
	target = s.firstNamed(targetNames)
	if input == target {
		input = -1
	}
	return input, target
}

// askedColumns is namedColumns, unless the options name them.
func (s *sheet) askedColumns(usualInputs, usualTargets []string) (input, target int, err error) {
	input = s.firstNamed(usualInputs)
	target = s.firstNamed(usualTargets)
	if s.opts.Input != "" {
		input, err = s.Named(s.opts.Input)
		if err != nil {
			return 0, 0, s.opts.NoColumn(s.name, s.opts.Option("Input"), err)
		}
	}
	if s.opts.Target != "" {
		target, err = s.Named(s.opts.Target)
		if err != nil {
			return 0, 0, s.opts.NoColumn(s.name, s.opts.Option("Target"), err)
		}
	}
	switch {
	case input != target || input < 0:
	case s.opts.Input == "":
		input = -1
	case s.opts.Target == "":
		target = -1
	default:
		err = fault.Inputf("%s: %s and %s both name %q", s.name, s.opts.Option("Input"), s.opts.Option("Target"), s.Names[input])
	}
	return input, target, err
}

// recorded is the name that a schema keeps of a column. A mere position is kept
// only if it was asked for, so that later files may have another layout.
func (s *sheet) recorded(column int, asked string) string {
	if s.hasHeader || asked != "" {
		return s.Names[column]
	}
	return ""
}

// best returns the column, other than one, that scores highest; the first in a tie.
func (s *sheet) best(other int, score func(column int) int) int {
	best, most := -1, 0
	for column := range s.Names {
		if column == other {
			continue
		}
		if n := score(column); best < 0 || n > most {
			best = column
			most = n
		}
	}
	return best
}

// column lists a column, less the rows that are held out.
func (s *sheet) column(index int, held []bool) (values []string) {
	for i, r := range s.rows {
		if held == nil || !held[i] {
			values = append(values, r.Cells[index])
		}
	}
	return values
}

// leaveOut drops some rows, with a notice that says which.
func (s *sheet) leaveOut(which string, test func(sniff.Row) bool) error {
	first := slices.IndexFunc(s.rows, test)
	total := len(s.rows)
	if first < 0 {
		return nil
	}
	line := s.rows[first].Line
	s.rows = slices.DeleteFunc(s.rows, test)
	if len(s.rows) == 0 {
		return fault.Inputf("%s: has only rows %s", s.name, which)
	}
	s.opts.Logf("%s: leaving out the rows %s (%d of %d, from row %d)", s.name, which, total-len(s.rows), total, line)
	return nil
}
