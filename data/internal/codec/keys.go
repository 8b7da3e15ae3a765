package codec

import (
	"context"
	"hash/maphash"
	"slices"

	"gorgonia.org/tensor"
)

// KeySeed seeds the hashes that tell equal items. Only their equality matters, so
// a split is the same in every process.
var KeySeed = maphash.MakeSeed()

// RowKeys hashes each of count equal parts of some bytes.
func RowKeys(content []byte, count int) []uint64 {
	size := len(content) / count
	keys := make([]uint64, count)
	for i := range keys {
		keys[i] = maphash.Bytes(KeySeed, content[i*size:][:size])
	}
	return keys
}

// A Keyer is a [Stream] that knows which of its inputs are equal, without reading them.
type Keyer interface {
	Keys() []uint64
}

// keyChunkBytes is how much of a stream is read at once to hash it.
const keyChunkBytes = 16 << 20

// hashes gives each item a key for its inputs and, if it has targets, one for those.
// It reads a stream once, unless that is a Keyer.
func (s *Set) hashes() (inputs, targets []uint64, err error) {
	fields := s.Fields()
	inputs = make([]uint64, s.Len())
	if len(TargetFields(fields)) > 0 {
		targets = make([]uint64, s.Len())
	}
	add := func(arrays Fields, first int) error {
		for _, f := range fields {
			keys := inputs
			if f.Target {
				keys = targets
			}
			if err := mixKeys(keys[first:], arrays[f.Name]); err != nil {
				return err
			}
		}
		return nil
	}
	if keyer, ok := s.Stream.(Keyer); ok {
		inputs = keyer.Keys()
	} else if s.Stream != nil {
		size := max(1, keyChunkBytes/ItemBytes(fields))
		for from := 0; from < s.Len(); from += size {
			arrays, err := s.Stream.Read(context.Background(), Ascending(from, min(from+size, s.Len())))
			if err != nil {
				return nil, nil, err
			}
			if err := add(arrays, from); err != nil {
				return nil, nil, err
			}
		}
	}
	return inputs, targets, add(s.Held(), 0)
}

// mixKeys hashes each of some items, which may be nil, into its key.
func mixKeys(keys []uint64, items *tensor.Dense) error {
	if items == nil {
		return nil
	}
	items, err := RowMajor(items)
	if err != nil {
		return err
	}
	for i, key := range RowKeys(Content(items), items.Shape()[0]) {
		keys[i] = maphash.Comparable(KeySeed, [2]uint64{keys[i], key})
	}
	return nil
}

func distinctKeys(count int) []uint64 {
	keys := make([]uint64, count)
	for i := range keys {
		keys[i] = uint64(i)
	}
	return keys
}

// SplitKeys are the keys that a split under the schema goes by.
func (s Schema) SplitKeys(keys []uint64) []uint64 {
	if s.SplitsEqualItems {
		return distinctKeys(len(keys))
	}
	return keys
}

// Keys are equal for the items that have equal inputs, unless the schema lets those be split.
func (s *Set) Keys() ([]uint64, error) {
	keys, _, err := s.hashes()
	return s.SplitKeys(keys), err
}

// CopyKeys returns the keys of some inputs if the equal ones are copies, and otherwise
// distinct keys. Copies agree on their targets. Where over a quarter do not, inputs repeat
// by nature, as a few categories do, and will in new data too. One verdict holds for all,
// since splitting only those that disagree would bias the test against the model.
func CopyKeys(inputs, targets []uint64) []uint64 {
	sizes := groupSizes(inputs)
	first := map[uint64]uint64{}
	disagrees := map[uint64]bool{}
	for i, key := range inputs {
		if sizes[key] == 0 {
			continue
		}
		if target, seen := first[key]; !seen {
			first[key] = targets[i]
		} else if target != targets[i] {
			disagrees[key] = true
		}
	}
	repeated, disagreeing := 0, 0
	for key, size := range sizes {
		repeated += size
		if disagrees[key] {
			disagreeing += size
		}
	}
	if 4*disagreeing > repeated {
		return distinctKeys(len(inputs))
	}
	return inputs
}

// commonShare is the inverse of the share of all items above which equal ones are no
// copies but a common case, which new data will hold too. They may then be split, and
// so may those of a set with few different items.
const commonShare = 20

// groupSizes counts the items of each key that repeats and is not common.
func groupSizes(keys []uint64) map[uint64]int {
	sorted := slices.Clone(keys)
	slices.Sort(sorted)
	sizes := map[uint64]int{}
	for len(sorted) > 0 {
		size := 1
		for size < len(sorted) && sorted[size] == sorted[0] {
			size++
		}
		if size > 1 && size*commonShare <= len(keys) {
			sizes[sorted[0]] = size
		}
		sorted = sorted[size:]
	}
	return sizes
}
