package sniff

import (
	"slices"

	"github.com/origo/origo/data/internal/cells"
)

// maxLabelRows limits the rows of labels under a header.
const maxLabelRows = 3

// countLabelRows counts the rows under a header that describe the columns further:
// their units, or the other levels of a header that pandas wrote.
func countLabelRows(rows []Row) int {
	count := 0
	for count < min(maxLabelRows, len(rows)) {
		r := rows[count]
		below := rows[count+1:]
		namesIndex := count > 0 && r.Width() == 1 && isLabel(r.Cells[0], 0, below)
		if !namesIndex && !holdsLabels(r, below) {
			break
		}
		count++
	}
	return count
}

// holdsLabels reports whether a row has no value at all, and words above at least two
// columns of numbers or times. One such word may be a bad cell, which is an error.
func holdsLabels(r Row, below []Row) bool {
	misplaced := 0
	for column, cell := range r.Cells {
		switch {
		case cells.IsPlaceholder(cell):
		case !isLabel(cell, column, below):
			return false
		case Mostly(below, column, cells.IsNumber) || Mostly(below, column, cells.IsTime):
			misplaced++
		}
	}
	return misplaced >= 2
}

func isLabel(cell string, column int, below []Row) bool {
	return !cells.IsNumber(cell) && !cells.IsTime(cell) && !occursIn(below, column, cell)
}

func occursIn(rows []Row, column int, cell string) bool {
	return slices.ContainsFunc(rows, func(r Row) bool { return column < len(r.Cells) && r.Cells[column] == cell })
}
