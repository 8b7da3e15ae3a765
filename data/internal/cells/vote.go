package cells

import (
	"errors"
	"fmt"
	"strings"
)

// A Vote finds the decimal mark from the cells that only one mark can read.
type Vote struct {
	// PointIsPlain takes 1.234 at face value. It is false where decimal commas are likely.
	PointIsPlain   bool
	points, commas int
}

const enoughVotes = 1000

// IsOver reports whether further cells need not be added.
func (v *Vote) IsOver() bool { return v.points+v.commas >= enoughVotes }

// Add reports whether the cell is ambiguous, as 1,234 is.
func (v *Vote) Add(cell string) bool {
	if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
		return false
	}
	switch point, comma := Point.Reads(cell), Comma.Reads(cell); {
	case point && comma && (!v.PointIsPlain || strings.Contains(cell, ",")):
		return true
	case point:
		v.points++
	case comma:
		v.commas++
	}
	return false
}

// IsSplit reports whether both marks have votes.
func (v *Vote) IsSplit() bool { return v.points > 0 && v.commas > 0 }

// Result reports false for a tie, which matters only if a cell is ambiguous.
func (v *Vote) Result() (mark Mark, decided bool) {
	if v.commas > v.points {
		return Comma, true
	}
	return Point, v.points > v.commas
}

// TwoReadings explains an ambiguous cell.
func TwoReadings(cell string) string {
	point, _ := Point.Parse(cell)
	comma, _ := Comma.Parse(cell)
	return fmt.Sprintf("%q may be %g or %g", cell, point, comma)
}

// ErrOtherMark is why a number in the wrong notation is none.
var ErrOtherMark = errors.New("has another decimal mark than the other numbers")

// NotANumber is the error for a cell that a column's mark does not read.
func NotANumber(cell string) error {
	if IsNumber(cell) {
		return fmt.Errorf("%q %w", cell, ErrOtherMark)
	}
	return fmt.Errorf("%.60q is not a finite number", cell)
}
