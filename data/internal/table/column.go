package table

import (
	"fmt"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/notice"
)

const (
	// maxCategories limits the 0/1 features of one column.
	maxCategories = 100
	// softLimit is beyond all of a normal column, which so stays linear.
	softLimit = 5
)

// fitColumn returns a column without its name, and a note for the summary. dates is nil for most.
func (t *table) fitColumn(c *cells.Tally, dates *dateSurvey, asked string) (codec.Column, string) {
	if dates == nil {
		return t.fitValues(c, asked)
	}
	reading, doubt := dates.settle()
	if reading != nil {
		return dates.fit(reading)
	}
	column, note := t.fitValues(c, asked)
	return column, note + "; not read as dates, since " + doubt + ": write them as 2024-12-31"
}

func (t *table) fitValues(c *cells.Tally, asked string) (codec.Column, string) {
	hasNumbers := c.Numbers.Count > 0
	missing := c.Missing
	if hasNumbers {
		missing += c.WordCells
	}
	switch {
	case asked == codec.AsIgnored:
		return leftOut("as asked")
	case !hasNumbers && c.WordCells == 0:
		return leftOut("empty")
	case !hasNumbers && asked == codec.AsNumber:
		return leftOut("without any number")
	case asked != "":
	case missing == 0 && (hasNumbers && c.Numbers.IsConstant() || len(c.Words) == 1):
		return leftOut("constant")
	case c.CountsRows() && len(t.Names) > 2:
		return leftOut("a count of the rows")
	case !hasNumbers && c.IsUnique():
		return leftOut(fmt.Sprintf("an ID or free text, such as %.40q", c.FirstWord().Text))
	}
	if !hasNumbers {
		return fitCategories(c)
	}
	scale, isRobust := fitScale(c)
	column := codec.Column{As: codec.AsNumber, Scale: scale, SoftLimit: softLimit, MarksMissing: missing > 0, Lenient: asked == codec.AsNumber}
	if isRobust {
		return column, "number, with far outliers" + missingNote(missing)
	}
	return column, "number" + missingNote(missing)
}

func leftOut(why string) (codec.Column, string) {
	return codec.Column{As: codec.AsIgnored}, "left out, " + why
}

func missingNote(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(", %d missing", count)
}

// spreads measure a column between two quantiles, from the narrowest pair. A wider one
// serves a column whose values are mostly the same.
var spreads = []struct {
	tail   float64 // the share left out at each end
	normal float64 // the spread of a standard normal variable
	limit  float64 // the largest deviation, in spreads, that is not put down to outliers
}{{1.0 / 4, 1.35, 100}, {1.0 / 16, 3.07, 1}, {1.0 / 128, 4.84, 1}}

// fitScale takes the mean and the deviation, unless outliers have made them so large that
// the other values would all look alike. Then it takes the median, and a spread.
func fitScale(c *cells.Tally) (scale codec.Scale, isRobust bool) {
	scale = codec.Standard(c.Numbers)
	n := len(c.Sample)
	if n == 0 || c.Numbers.IsConstant() {
		return scale, false
	}
	slices.Sort(c.Sample)
	for _, s := range spreads {
		trimmed := int(s.tail * float64(n))
		var ends cells.Moments
		ends.Add(c.Sample[trimmed])
		ends.Add(c.Sample[n-1-trimmed])
		spread := 2 * ends.Deviation()
		if spread > 0 && scale.Deviation > s.limit*spread {
			return codec.Scale{Mean: c.Sample[n/2], Deviation: spread / s.normal}, true
		}
	}
	return scale, false
}

// fitCategories gives the commonest values a feature each. The others that repeat share one.
func fitCategories(c *cells.Tally) (codec.Column, string) {
	categories, typos := c.Commonest(maxCategories)
	column := codec.Column{As: codec.AsCategories, Categories: categories}
	all := categories
	if len(c.Words) > maxCategories {
		all, _ = c.Commonest(cells.MaxDistinct)
	}
	for _, word := range all {
		if c.Words[word].Count > 1 && !slices.Contains(categories, word) {
			column.Rarer = append(column.Rarer, word)
		}
	}
	slices.Sort(column.Rarer)
	known := slices.Concat(categories, column.Rarer)
	note := notice.Values("categories", known, typos) + missingNote(c.Missing)
	if len(all) > len(known) {
		note += fmt.Sprintf(", values that occur once taken as missing (%d)", len(all)-len(known))
	}
	return column, note
}
