package text

import (
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/profile"
	"github.com/origo/origo/data/internal/sniff"
)

// asksForColumnOfText reports whether the options speak of a text in a column.
func asksForColumnOfText(probe codec.Probe) bool {
	return probe.Options.Input != "" || IsTokenizer(probe.Options.InputAs) && len(probe.Profile().Columns) > 1
}

// holdsPairs reports whether there are two texts, and one is the target or nothing else could be.
func holdsPairs(p profile.Profile) bool {
	texts := p.Count(profile.Column.IsText)
	if p.Target != nil {
		return texts >= 2 && p.Target.IsText()
	}
	return texts >= 2 && texts == len(p.Columns)
}

// holdsLines reports whether there are labels, and a text with nothing beside it, or sentences with little.
func holdsLines(p profile.Profile) bool {
	const mostBesideText = 4 // how many other features a column of sentences outweighs
	if p.Count(profile.Column.IsLabels) == 0 || p.Target != nil && !p.Target.IsLabels() {
		return false
	}
	features := p.Count(func(c profile.Column) bool { return !c.IsText() && !c.IsTime }) - 1
	if p.Count(profile.Column.IsSentences) > 0 {
		return features <= mostBesideText
	}
	return p.Count(profile.Column.IsText) > 0 && len(p.Columns) == 2
}

// sample is the first rows of a file, split as for labelled lines. Only a
// table is split at anything but tabs, since prose is full of commas.
func sample(f files.File, opts codec.Options) []sniff.Row {
	opts.Missing = nil // as in splitAsCSV
	rows := sniff.FirstLines(f, opts.Options)
	switch {
	case len(rows) > 0 && isFastText(rows):
		_ = splitAtLabels(f.Name, rows) // the reader reports it
	case !isTabbed(rows) && sniff.IsTable(f, opts.Target, opts.Options):
		return sniff.TakeSample(f, opts.Options).Rows
	}
	return rows
}

// areLabelled tells labelled lines from a series and from plain text: most rows
// are split alike, a column holds text, and another could hold its labels. Beside a
// time or measurements, words that repeat are categories, and no text.
func areLabelled(all []sniff.Row, target string) bool {
	width, _ := sniff.Commonest(all, sniff.Row.Width)
	rows := slices.DeleteFunc(slices.Clone(all), func(r sniff.Row) bool { return r.Width() != width })
	if width < 2 || 2*len(rows) <= len(all) {
		return false
	}
	contents := make([]content, width)
	names := sniff.NewHeader(rows[0].Cells[:width])
	count := map[content]int{}
	for column := range contents {
		contents[column] = contentOf(rows, column)
		count[contents[column]]++
	}
	if column, err := names.Find(target); target != "" && err == nil && contents[column] == measurements {
		return false
	}
	labels := count[fewWords] + count[fewIntegers]
	if count[times]+count[measurements] == 0 {
		return count[prose]+count[fewWords] > 0 && count[prose]+labels > 1
	}
	return count[prose] > 0 && labels > 0
}

// content is what a column seems to hold.
type content int

const (
	blanks content = iota
	times
	measurements
	fewIntegers
	fewWords
	prose
)

func contentOf(rows []sniff.Row, column int) content {
	distinct := map[string]bool{}
	filled := 0
	for _, r := range rows {
		if cell := r.Cells[column]; !cells.IsMissing(cell) {
			distinct[cell] = true
			filled++
		}
	}
	values := slices.Collect(maps.Keys(distinct))
	for _, r := range rows {
		if cells.MayBeCode(r.Cells[column], values) {
			filled++
		}
	}
	// The one more is for a header.
	repeats := len(distinct) <= 1+max(2, filled/2)
	isInteger := func(cell string) bool { return cells.IsNumeral(strings.TrimPrefix(cells.Point.Canonical(cell), "-")) }
	switch {
	case 2*filled <= len(rows):
		return blanks
	case sniff.Mostly(rows, column, cells.IsTime) || cells.IndexFold(cells.TimeNames, rows[0].Cells[column]) >= 0:
		return times
	case repeats && len(distinct) <= 1+cells.MaxNumericClasses && sniff.Mostly(rows, column, isInteger):
		return fewIntegers
	case sniff.Mostly(rows, column, cells.IsNumber):
		return measurements
	case repeats && !sniff.Mostly(rows, column, func(cell string) bool { return len(strings.Fields(cell)) > 2 }):
		return fewWords
	}
	return prose
}
