package readout

import (
	"cmp"
	"slices"
)

// Recommended lists the items with the highest expected ratings, from the best. rated is sorted, and left out.
func Recommended(expected []float32, rated []int, count int) (items []int) {
	order := func(a, b int) int { return cmp.Or(cmp.Compare(expected[b], expected[a]), cmp.Compare(a, b)) }
	for item := range expected {
		if len(rated) > 0 && rated[0] == item {
			rated = rated[1:]
			continue
		}
		if len(items) == count && order(items[count-1], item) < 0 {
			continue
		}
		index, _ := slices.BinarySearchFunc(items, item, order)
		items = slices.Insert(items, index, item)
		items = items[:min(count, len(items))]
	}
	return items
}
