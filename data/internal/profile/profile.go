// Package profile sums up the first rows of a file of text, so that each kind of data
// can judge whether the file holds it.
package profile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
)

// sampleRows is enough to tell a hundred classes from texts that seldom repeat.
const sampleRows = 2000

// A Profile sums up the columns of a sample, less those that are blank, ignored or identifiers.
type Profile struct {
	Columns []Column
	Target  *Column // if one is named, and found
}

// A Column sums up the cells of one.
type Column struct {
	IsNumber, IsTime bool
	Filled, Distinct int // cells
	words            int // in all cells
}

// Of profiles a file. target may name a column, and ignored marks some under a header.
func Of(f files.File, target string, ignored func(sniff.Header) []bool, opts sniff.Options) (p Profile) {
	rows := sample(f, target, opts)
	width, _ := sniff.Commonest(rows, sniff.Row.Width)
	first := slices.IndexFunc(rows, func(r sniff.Row) bool { return len(r.Cells) >= width })
	if first < 0 {
		return p
	}
	// The first row may be data, and then only a number finds a column.
	header := sniff.NewHeader(sniff.ColumnNames(rows[first].Cells[:width]))
	targetIndex, err := header.Named(target)
	if err != nil {
		targetIndex, err = sniff.NewHeader(sniff.DefaultNames(width)).Named(target)
	}
	if err != nil {
		targetIndex = -1
	}
	isIgnored := ignored(header)
	for i, name := range header.Names {
		c := profileColumn(rows[min(first+1, len(rows)-1):], i)
		c.IsTime = c.IsTime || cells.IndexFold(cells.CalendarNames, name) >= 0
		isID := width > 2 && (sniff.IsIDName(name) || header.IsIndex(i))
		if i == targetIndex {
			p.Target = &c
		} else if c.Filled == 0 || isID || isIgnored[i] {
			continue
		}
		p.Columns = append(p.Columns, c)
	}
	return p
}

// sample splits the first rows at tabs if that is regular, since texts are full of commas
// and quotes. Lines that are no table are one column.
func sample(f files.File, target string, opts sniff.Options) (rows []sniff.Row) {
	lines := sniff.SplitAtTabs(f.TextHead(opts.Decoding()), opts.Header)
	isTable := sniff.IsTable(f, target, opts)
	first := sniff.TakeSample(f, opts)
	isSplitOtherwise := opts.Separator != "" || isTable && first.Separator != '\t' && sniff.AreRegular(first.Rows)
	switch {
	case sniff.AreRegular(lines) && !isSplitOtherwise:
		return lines
	case !isTable:
		for _, r := range lines {
			rows = append(rows, sniff.Row{Line: r.Line, Cells: []string{strings.Join(r.Cells, " ")}})
		}
		return rows
	}
	for r, err := range sniff.ReadRows(f, first.Separator, opts.Header, opts) {
		if err != nil || len(rows) == sampleRows { // the reader reports it
			break
		}
		rows = append(rows, r.Clone())
	}
	return rows
}

func profileColumn(rows []sniff.Row, index int) Column {
	c := Column{IsNumber: sniff.Mostly(rows, index, cells.IsNumber), IsTime: sniff.Mostly(rows, index, cells.IsTime)}
	seen := map[string]bool{}
	for _, r := range rows {
		if index < len(r.Cells) && r.Cells[index] != "" {
			seen[r.Cells[index]] = true
			c.Filled++
			c.words += countWords(r.Cells[index])
		}
	}
	c.Distinct = len(seen)
	return c
}

// countWords takes two characters as a word in the scripts that have no spaces.
func countWords(cell string) int {
	unspaced := 0
	for _, r := range cell {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			unspaced++
		}
	}
	return len(strings.Fields(cell)) + unspaced/2
}

// Count counts the columns that pass a test.
func (p Profile) Count(test func(Column) bool) (n int) {
	for _, c := range p.Columns {
		if test(c) {
			n++
		}
	}
	return n
}

// repeats reports whether there are few enough values for classes.
func (c Column) repeats() bool {
	return c.Distinct <= max(2, min(c.Filled/2, cells.MaxNumericClasses), c.Filled/5)
}

// IsQuantity reports whether the cells are numbers, with more than two values.
func (c Column) IsQuantity() bool { return c.IsNumber && c.Distinct > 2 }

// IsLabels reports whether the cells could be classes.
func (c Column) IsLabels() bool {
	return !c.IsTime && !c.IsSentences() && c.repeats() && (!c.IsNumber || c.Distinct <= cells.MaxNumericClasses)
}

// IsText reports whether the cells are sentences, or words that seldom repeat.
func (c Column) IsText() bool { return !c.IsNumber && !c.IsTime && !c.repeats() || c.IsSentences() }

// IsSentences reports whether the cells are longer than names and addresses, and too varied for categories.
func (c Column) IsSentences() bool {
	return !c.IsTime && c.words >= 6*c.Filled && c.Distinct > min(c.Filled/2, cells.MaxNumericClasses)
}
