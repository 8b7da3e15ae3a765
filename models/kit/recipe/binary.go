package recipe

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/models/kit/host"
)

// NearlyBinary reports whether binary units lose little of a set, as of MNIST: its inputs lie in
// [0,1], and four fifths of them within 0.1 of an end. It looks at a few items, evenly spaced.
// A table never is, since a column of numbers may hide among its one-hot categories.
func NearlyBinary(set *data.Set) bool {
	if set.Len() == 0 || set.Kind == data.Table {
		return false
	}
	values, _, err := host.Items(set, 256)
	if err != nil { // training meets the same error, and reports it
		return false
	}
	atEnds := 0
	for _, v := range values {
		if v < 0 || v > 1 {
			return false
		}
		if v < 0.1 || v > 0.9 {
			atEnds++
		}
	}
	return 5*atEnds >= 4*len(values)
}
