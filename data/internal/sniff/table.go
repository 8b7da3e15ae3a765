package sniff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

const maxRows = 1 << 28

// A Table is a CSV file whose layout is known. Each pass reads it from the
// start, so that it need not fit in memory.
type Table struct {
	Header
	Name      string // for messages
	Separator rune
	// Mark and Rows are known after Scan.
	Mark cells.Mark
	Rows int

	file        files.File
	opts        Options
	trained     Dialect
	start, end  int // the lines of data, end excluded
	showsNoMark bool
}

// totalWords start the row of sums that ends some spreadsheets.
var totalWords = []string{"total", "totals", "total:", "grand total", "sum"}

// OpenTable finds the separator and the header, from the first rows. Call Scan next.
func OpenTable(f files.File, hints Hints, opts Options) (*Table, error) {
	opts = opts.After(hints.Dialect)
	s := sampleTable(f, hints, opts)
	if s.Err != nil {
		return nil, s.Err
	}
	if len(s.Rows) == 0 {
		return nil, fault.Inputf("%s: has no rows", f.Name)
	}
	names, start, err := findHeader(f.Name, s.Rows, hints, opts)
	if err != nil {
		return nil, err
	}
	return &Table{
		Header: NewHeader(names), Name: f.Name, Separator: s.Separator,
		file: f, opts: opts, trained: hints.Dialect, start: start, end: math.MaxInt,
	}, nil
}

// sampleTable also splits words, or a few rows, at white space, where the hints call for that.
func sampleTable(f files.File, hints Hints, opts Options) Sample {
	if opts.Records {
		return sampleAt(f, ',', opts)
	}
	s := TakeSample(f, opts)
	if opts.Separator != "" || s.Separator == whiteSpace {
		return s
	}
	length, _ := Commonest(s.Rows, Row.Length)
	isLikeTraining := hints.Dialect.Separator == string(whiteSpace) && (length < 2 || s.mayBeSpaced())
	if !isLikeTraining && (length > 1 || !hints.needsColumns(s.Rows)) {
		return s
	}
	spaced := sampleAt(f, whiteSpace, opts)
	if spaced.Err == nil && spaced.startsAlike() {
		return spaced
	}
	return s
}

// Dialect is what a model keeps of how the table is written.
func (t *Table) Dialect() Dialect {
	d := Dialect{Separator: string(t.Separator), Missing: slices.Clone(t.opts.Missing)}
	if !t.showsNoMark {
		d.Decimal = string(t.Mark)
	}
	return d
}

// MissingWords are those of the options, or else of the training file.
func (t *Table) MissingWords() cells.MissingWords { return t.opts.Missing }

// ErrorAt places an error in a cell.
func (t *Table) ErrorAt(line int, column string, err error) error {
	switch {
	case !errors.Is(err, cells.ErrOtherMark):
	case t.opts.Records:
		err = fmt.Errorf("%w; a number in text must have the mark %q", err, t.Mark)
	default:
		err = fmt.Errorf("%w; %s names the table's mark", err, t.opts.Option("Decimal"))
	}
	return fault.Inputf("%s: row %d, column %q: %w", t.Name, line, column, err)
}

// CheckNames refuses a header that has a name twice.
func (t *Table) CheckNames() error {
	for _, name := range t.Names {
		if _, err := t.Find(name); err != nil {
			return fault.Inputf("%s: %w, or give %s if the first row is data", t.Name, err, t.opts.NoHeaderOption())
		}
	}
	return nil
}

// EachRow visits the rows of data, each as wide as the header.
func (t *Table) EachRow(ctx context.Context, visit func(Row) error) error {
	for r, err := range readAhead(ReadRows(t.file, t.Separator, t.start, t.opts)) {
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil || r.Line >= t.end:
			return ctx.Err()
		case len(r.Cells) < len(t.Names) || r.Width() > len(t.Names):
			return fault.Inputf("%s: row %d, which starts %.20q, has %d cells, but the table has %d columns (%s) at the separator %q; mend the row, or give %s",
				t.Name, r.Line, r.Cells[0], len(r.Cells), len(t.Names), notice.Brief(t.Names), t.Separator, t.opts.LayoutOptions())
		}
		r.Cells = r.Cells[:len(t.Names)]
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Scan is the first pass. It visits the rows of data, and settles where they end and their decimal mark.
func (t *Table) Scan(ctx context.Context, visit func(Row)) error {
	vote := cells.Vote{PointIsPlain: t.Separator != ';' && t.trained.Decimal != ","}
	var ambiguity error
	// A row that may hold totals waits until another follows it.
	var waiting *Row
	totals := 0
	release := func() {
		if waiting != nil {
			visit(*waiting)
			waiting = nil
		}
	}
	err := t.EachRow(ctx, func(r Row) error {
		t.Rows++
		if t.Rows > maxRows {
			return fault.Inputf("%s: has more than the limit of %d rows", t.Name, maxRows)
		}
		for i := 0; i < len(r.Cells) && !vote.IsOver(); i++ {
			if vote.Add(r.Cells[i]) && ambiguity == nil {
				ambiguity = t.ErrorAt(r.Line, t.Names[i], fmt.Errorf("%s; give %s or %s",
					cells.TwoReadings(r.Cells[i]), t.opts.OptionSet("Decimal", "."), t.opts.OptionSet("Decimal", ",")))
			}
		}
		release()
		if t.opts.Records || cells.IndexFold(totalWords, r.Cells[0]) < 0 {
			visit(r)
			return nil
		}
		totals++
		waiting = new(r.Clone())
		return nil
	})
	switch {
	case err != nil:
		return err
	case t.Rows == 0:
		return fault.Inputf("%s: has no rows below its header", t.Name)
	case waiting != nil && totals == 1 && t.Rows > 2:
		t.opts.Logf("%s: leaving out row %d, which holds totals", t.Name, waiting.Line)
		t.end = waiting.Line
		t.Rows--
	default:
		release()
	}
	return t.settleMark(vote, ambiguity)
}

// settleMark takes the option, else the cells' vote, else the training file's mark. Records have no vote.
func (t *Table) settleMark(vote cells.Vote, ambiguity error) error {
	mark, decided := vote.Result()
	isLikeTraining := t.trained.Decimal != "" && (string(t.Separator) == t.trained.Separator || len(t.Names) == 1)
	switch {
	case t.opts.Decimal != "":
		t.Mark = cells.Mark(t.opts.Decimal[0])
	case t.opts.Records && t.trained.Decimal == "" && ambiguity != nil:
		return ambiguity
	case t.opts.Records:
		t.Mark = cells.Mark(cmp.Or(t.trained.Decimal, ".")[0])
	case !decided && isLikeTraining:
		t.Mark = cells.Mark(t.trained.Decimal[0])
	case !decided && ambiguity != nil:
		return ambiguity
	default:
		t.Mark = mark
		t.showsNoMark = !decided
	}
	return nil
}

// LogNotes logs a note for each column, and gives those that have the same note one line.
func (t *Table) LogNotes(notes []string) {
	columns := map[string][]string{}
	for i, note := range notes {
		columns[note] = append(columns[note], t.Names[i])
	}
	for _, note := range notes {
		if names := columns[note]; names != nil {
			t.opts.Logf("  %s: %s", notice.Columns(names), note)
			delete(columns, note)
		}
	}
}
