package codec

import (
	"math/rand/v2"
	"slices"
)

// SplitAtRandom is Codec.Split for items in no order.
func SplitAtRandom(set *Set, n int, seed uint64) (rest, held *Set, err error) {
	keys, targets, err := set.hashes()
	if err != nil {
		return nil, nil, err
	}
	keys = set.SplitKeys(keys)
	if targets != nil {
		keys = CopyKeys(keys, targets)
	}
	marks := markSpan(keys, len(keys)-n, len(keys), seed)
	if CountTrue(marks) == len(marks) { // the last group took all that was left
		marks = markSpan(distinctKeys(len(keys)), len(keys)-n, len(keys), seed)
	}
	return set.Divide(marks)
}

// markSpan shuffles the items, moves those with equal keys next to the last of them,
// and marks those that end up in the positions [from, to), as whole groups.
func markSpan(keys []uint64, from, to int, seed uint64) []bool {
	sizes := groupSizes(keys)
	groupIsHeld := make(map[uint64]bool, len(sizes))
	held := make([]bool, len(keys))
	end := len(keys) // of the positions that are still free
	for _, item := range slices.Backward(Shuffled(len(keys), seed)) {
		key := keys[item]
		isHeld, isPlaced := groupIsHeld[key]
		if !isPlaced {
			isHeld = from < end && end <= to
			end -= max(1, sizes[key])
		}
		if sizes[key] > 0 {
			groupIsHeld[key] = isHeld
		}
		held[item] = isHeld
	}
	return held
}

// Ascending lists the numbers [from, to).
func Ascending(from, to int) []int32 {
	numbers := make([]int32, to-from)
	for i := range numbers {
		numbers[i] = int32(from + i)
	}
	return numbers
}

// Shuffled lists the numbers below total, in a seeded order.
func Shuffled(total int, seed uint64) []int32 {
	order := Ascending(0, total)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(total, func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// Divide sets the marked items apart. With none, it returns s and nil.
func (s *Set) Divide(marks []bool) (rest, held *Set, err error) {
	var restRows, heldRows []int32
	for i, isHeld := range marks {
		if isHeld {
			heldRows = append(heldRows, int32(i))
		} else {
			restRows = append(restRows, int32(i))
		}
	}
	if len(heldRows) == 0 {
		return s, nil, nil
	}
	return s.Subsets(restRows, heldRows)
}

// Subsets copies two lists of items.
func (s *Set) Subsets(restRows, heldRows []int32) (rest, held *Set, err error) {
	rest, err = s.Subset(restRows)
	if err != nil {
		return nil, nil, err
	}
	held, err = s.Subset(heldRows)
	if err != nil {
		return nil, nil, err
	}
	return rest, held, nil
}

// CountTrue counts the marks that are set.
func CountTrue(marks []bool) (n int) {
	for _, mark := range marks {
		if mark {
			n++
		}
	}
	return n
}
