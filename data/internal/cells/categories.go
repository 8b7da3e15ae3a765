package cells

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
)

// MaxNumericClasses is how many whole numbers still make a target classes by default.
const MaxNumericClasses = 20

// ClassName spells a name the same way on every system, and as valid UTF-8,
// so that it survives a model's JSON metadata. Other bytes are escaped, which keeps names apart.
func ClassName(name string) string {
	var valid strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, name[0])
		} else {
			valid.WriteString(name[:size])
		}
		name = name[size:]
	}
	return files.Normalise(valid.String())
}

// CompareClasses puts numerals first, by value, and other names in byte order.
func CompareClasses(a, b string) int {
	switch {
	case IsNumeral(a) && IsNumeral(b):
		return cmp.Or(CompareNumerals(a, b), strings.Compare(a, b))
	case IsNumeral(a):
		return -1
	case IsNumeral(b):
		return 1
	}
	return strings.Compare(a, b)
}

// IsNumeral reports whether s is digits alone.
func IsNumeral(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// CompareNumerals compares by value, at any length.
func CompareNumerals(a, b string) int {
	a = strings.TrimLeft(a, "0")
	b = strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// SortValues sorts by value if all are numbers, and otherwise as classes.
func SortValues(values []string) {
	slices.SortFunc(values, CompareClasses)
	if !slices.ContainsFunc(values, func(v string) bool { return !Point.Reads(v) }) {
		slices.SortStableFunc(values, func(a, b string) int {
			x, _ := Point.Parse(a)
			y, _ := Point.Parse(b)
			return cmp.Compare(x, y)
		})
	}
}

// SuggestClasses decides for a numeric target, from its distinct values in
// some items: they are classes if they are whole, few, and repeat.
func SuggestClasses(distinct []string, items int) bool {
	isFraction := func(value string) bool { return !IsNumeral(strings.TrimPrefix(value, "-")) }
	return len(distinct) <= max(2, min(MaxNumericClasses, items/2)) && !slices.ContainsFunc(distinct, isFraction)
}

// FindCategory prefers the exact spelling to a typo of it. It returns -1 for neither.
func FindCategory(categories []string, cell string, mark Mark) int {
	cell = mark.Canonical(cell)
	if i := slices.Index(categories, cell); i >= 0 {
		return i
	}
	return IndexFold(categories, tidy(cell))
}

// tidy undoes the typos other than letter case: a full stop at the end, and full-width letters.
func tidy(cell string) string { return strings.TrimSuffix(width.Fold.String(cell), ".") }

// A ClassIndex numbers labels. It remembers each spelling, as there may be thousands of classes.
type ClassIndex struct {
	classes []string
	mark    Mark
	known   map[string]int32
}

// NewClassIndex numbers labels by their index in classes.
func NewClassIndex(classes []string, mark Mark) ClassIndex {
	return ClassIndex{classes, mark, map[string]int32{}}
}

// Find is the class number of a cell.
func (c ClassIndex) Find(cell string) (int32, error) {
	if class, ok := c.known[cell]; ok {
		return class, nil
	}
	class := int32(FindCategory(c.classes, cell, c.mark))
	if class < 0 {
		return 0, UnknownClass(cell, c.classes)
	}
	c.known[strings.Clone(cell)] = class
	return class, nil
}

// UnknownClass is the error for a label that a model lacks.
func UnknownClass(label string, classes []string) error {
	return fmt.Errorf("class %q is not among the %d of the training data (%s)", label, len(classes), notice.Brief(classes))
}
