package codec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// AsDate is the Column.As of dates, and of times of day.
const AsDate = "date"

// A Column says how a table's cells become features.
type Column struct {
	Name string `json:"name"`
	// As is "number", "categories", "date" or "ignore". Later tables may lack an
	// ignored column.
	As string `json:"as"`
	// Scale standardises a number, or a date's seconds since 1970. A missing one becomes 0.
	Scale Scale `json:"scale,omitzero"`
	// SoftLimit, if set, draws in a standardised number z that lies beyond it, to
	// ±(SoftLimit + log(1 + |z| - SoftLimit)).
	SoftLimit float64 `json:"soft_limit,omitempty"`
	// MarksMissing adds a last feature, which is 1 where the number or date is missing.
	MarksMissing bool `json:"marks_missing,omitempty"`
	// Lenient takes a word among numbers or dates as missing, rather than as an error.
	Lenient bool `json:"lenient,omitempty"`

	// Categories each have a feature, which is 1 for that value. All are 0 for
	// a missing value or any other.
	Categories []string `json:"categories,omitempty"`
	// Rarer are further categories, in byte order. They share a last feature, which is
	// (i+1)/16384 for Rarer[i], and otherwise 0.
	Rarer []string `json:"rarer,omitempty"`

	// Layout is the order of a date's parts, as package time writes it, with spaces between them.
	Layout string `json:"layout,omitempty"`
	// Cycles follow a date's first feature, in this order. "month" is the sine and cosine
	// of the time of year. "weekday", from Sunday, and "hour" have a 0/1 feature for each.
	Cycles []string `json:"cycles,omitempty"`
}

// rarerUnit is a power of two, so that float32 holds its multiples exactly. It keeps
// the feature under 1 for a model that takes it as any other number.
const rarerUnit = 1.0 / 16384

func (c Column) clone() Column {
	c.Categories = slices.Clone(c.Categories)
	c.Rarer = slices.Clone(c.Rarer)
	c.Cycles = slices.Clone(c.Cycles)
	return c
}

func (c Column) isDamaged() bool {
	hasWords := len(c.Categories)+len(c.Rarer) > 0
	switch c.As {
	case AsNumber:
		return c.Scale.IsDamaged() || c.SoftLimit < 0 || hasWords
	case AsDate:
		return c.Scale.IsDamaged() || c.SoftLimit < 0 || hasWords || slices.ContainsFunc(c.Cycles, cells.IsNoCycle)
	case AsCategories:
		return len(c.Categories) == 0 || c.MarksMissing || len(c.Rarer) > cells.MaxDistinct || !slices.IsSorted(c.Rarer)
	}
	return c.As != AsIgnored || hasWords
}

// Features is how many features the column becomes.
func (c *Column) Features() int {
	n := len(c.Categories) + min(1, len(c.Rarer))
	if c.As != AsNumber && c.As != AsDate {
		return n
	}
	for _, name := range c.Cycles {
		n += cells.CycleNamed(name).Features
	}
	if c.MarksMissing {
		n++
	}
	return n + 1
}

// RarerFeature is the value of the column's last feature for Rarer[i].
func (c *Column) RarerFeature(i int) float32 { return float32(i+1) * rarerUnit }

// FeaturesOf is how many features some columns become.
func FeaturesOf(columns []Column) (n int) {
	for i := range columns {
		n += columns[i].Features()
	}
	return n
}

// Used leaves out the ignored columns.
func Used(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.As == AsIgnored })
}

// EncodeNumber sets the column's features. It leaves the first as it is for a missing value.
func (c *Column) EncodeNumber(features []float32, cell string, mark cells.Mark) error {
	x, isNumber := mark.Parse(cell)
	switch {
	case isNumber:
		z := c.Standardise(x)
		if !cells.FitsFloat32(z) {
			return fmt.Errorf("%s is too far from the training mean, %g, for float32", cell, c.Scale.Mean)
		}
		features[0] = float32(z)
	case !c.Lenient && !cells.IsPlaceholder(cell):
		return cells.NotANumber(cell)
	case c.MarksMissing:
		features[1] = 1
	}
	return nil
}

// Standardise applies Scale, and then SoftLimit.
func (c *Column) Standardise(x float64) float64 {
	z := (x - c.Scale.Mean) / c.Scale.Deviation
	if c.SoftLimit == 0 || math.Abs(z) <= c.SoftLimit {
		return z
	}
	return math.Copysign(c.SoftLimit+math.Log1p(math.Abs(z)-c.SoftLimit), z)
}

// restore is the inverse of Standardise. unit is what a step of 1 in the feature stands for there.
func (c *Column) restore(feature float32) (x, unit float64) {
	z := float64(feature)
	slope := 1.0
	if c.SoftLimit > 0 && math.Abs(z) > c.SoftLimit {
		slope = math.Exp(math.Abs(z) - c.SoftLimit)
		z = math.Copysign(c.SoftLimit+slope-1, z)
	}
	return z*c.Scale.Deviation + c.Scale.Mean, slope * c.Scale.Deviation
}

// Cell turns the column's features back into text, with only the digits that float32 can
// vouch for. A missing value is empty, unless the features cannot tell it from the mean.
func (c *Column) Cell(features []float32) string {
	last := features[len(features)-1]
	switch {
	case c.As == AsCategories:
		return c.category(features)
	case c.MarksMissing && last == 1:
		return ""
	}
	x, unit := c.restore(features[0])
	if c.As == AsDate {
		return cells.SpellDate(x, c.Layout, slices.Contains(c.Cycles, "hour"))
	}
	power := math.Pow10(max(0, 4-int(math.Floor(math.Log10(unit)))))
	// Adding zero takes the sign off a negative zero.
	return strconv.FormatFloat(math.Round(x*power)/power+0, 'f', -1, 64)
}

func (c *Column) category(features []float32) string {
	if i := slices.Index(features[:len(c.Categories)], 1); i >= 0 {
		return c.Categories[i]
	}
	if i := int(features[len(features)-1]/rarerUnit) - 1; i >= 0 && i < len(c.Rarer) {
		return c.Rarer[i]
	}
	return ""
}

// BadCell is the error for a cell that EncodeNumber refuses.
func (o Options) BadCell(t *sniff.Table, line int, column string, err error) error {
	return t.ErrorAt(line, column, fmt.Errorf("%w; mend it, or take such cells as missing with %s", err, o.ColumnAs(column, AsNumber)))
}

// AskedColumns lists how the options say to read each column of a table, or "".
func (o Options) AskedColumns(h sniff.Header) []string {
	asked := make([]string, len(h.Names))
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		column, err := h.Named(name)
		if err == nil {
			asked[column] = o.Columns[name]
		}
	}
	return asked
}

// CheckColumns refuses an option for a column that a training file lacks. A later file may lack one.
func (o Options) CheckColumns(t *sniff.Table) error {
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		if _, err := t.Named(name); err != nil {
			return fault.Inputf("%s: %s: %w", t.Name, o.Option("Columns"), err)
		}
	}
	return nil
}
