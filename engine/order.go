package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/internal/fault"
)

// Order is a way to put an epoch's items into batches.
type Order string

const (
	// Shuffled takes them at random.
	Shuffled Order = ""
	// ByLength is for rows of Int32 symbols that are padded at the end with -1. It
	// makes a batch from items of like length, and drops the padding that they
	// all have, so a Rule must take its lengths from the step's values.
	ByLength Order = "by length"
	// Continuous makes each row of a batch the item after that row of the batch
	// before, so that [Step.Carry] can take a state through a long sequence.
	Continuous Order = "continuous"
	// Sliding is Shuffled for the consecutive windows [N,T] of a long sequence. Each epoch divides
	// the sequence in other places, so it sees each step once, and after other steps than the last
	// epoch did. The last window runs on into the first.
	Sliding Order = "sliding"
)

// A group is some items whose batches have one shape.
type group struct {
	rows []int32
	// widths are the lengths that the columns' rows are truncated to, or 0.
	widths [2]int
}

// lengthQuantiles end the groups of [ByLength]. Each costs a program, and the
// long tail has most to gain.
var lengthQuantiles = []float64{0.25, 0.5, 0.75, 0.9, 0.98, 1}

// evenlySpaced lists some of total rows.
func evenlySpaced(count, total int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i * total / count)
	}
	return rows
}

// groups divides some rows, so that only the last group may end in a short batch.
func (o Order) groups(items *dataset, all []int32, batch int) ([]group, error) {
	switch {
	case o == Sliding:
		return []group{{rows: all}}, items.checkSlides()
	case o == Shuffled || o == Continuous:
		return []group{{rows: all}}, nil
	case o != ByLength:
		return nil, fault.Inputf("there is no order %q", o)
	case len(items.inputs().columns) > 1 || len(items.columns) > 2 || !items.input().holdsSymbols():
		return nil, fault.Inputf("only rows of int32 symbols, with at most one target, can be batched by length, and the inputs are %v", items.inputs())
	}
	// An item ranks by its longer side, each as a share of its column's total.
	var lengths [2][]int
	rank := make([]float64, items.count)
	for c, column := range items.columns {
		own, total, err := items.lengths(column)
		if err != nil {
			return nil, err
		}
		lengths[c] = own
		for i, n := range lengths[c] {
			rank[i] = max(rank[i], float64(n)/float64(total))
		}
	}
	slices.SortStableFunc(all, func(a, b int32) int { return cmp.Compare(rank[a], rank[b]) })

	var groups []group
	from := 0
	for _, quantile := range lengthQuantiles {
		to := len(all)
		if quantile < 1 {
			to = int(quantile*float64(to)) / batch * batch
		}
		if to == from {
			continue
		}
		g := group{rows: all[from:to]}
		for c := range lengths {
			for i := 0; lengths[c] != nil && i < len(g.rows); i++ {
				g.widths[c] = max(g.widths[c], lengths[c][g.rows[i]])
			}
		}
		if last := len(groups) - 1; last >= 0 && groups[last].widths == g.widths {
			groups[last].rows = all[from-len(groups[last].rows) : to]
		} else {
			groups = append(groups, g)
		}
		from = to
	}
	return groups, nil
}

func (c *column) holdsSymbols() bool { return c.DType == "int32" && len(c.Shape) == 1 }

// lengths gives that of each row of symbols without its padding, but at least 1. Other items have none.
func (d *dataset) lengths(c *column) (lengths []int, total int, err error) {
	if !c.holdsSymbols() {
		return nil, 0, nil
	}
	err = d.scanColumn(context.Background(), c, func(part *column) error {
		for row := range slices.Chunk(part.classes(), c.Shape[0]) {
			n := len(row)
			for n > 1 && row[n-1] < 0 {
				n--
			}
			lengths = append(lengths, n)
			total += n
		}
		return nil
	})
	return lengths, total, err
}

// arrange lists a group's rows, batch after batch.
func (o Order) arrange(g group, batch int, random *rand.Rand) []int32 {
	rows := slices.Clone(g.rows)
	if o != Continuous {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		return rows
	}
	// The sequence is a ring, opened in another place each epoch.
	start, batches := random.IntN(len(rows)), len(rows)/batch
	for i := range rows {
		place := i
		if i < batches*batch {
			place = i%batch*batches + i/batch
		}
		rows[i] = g.rows[(start+place)%len(rows)]
	}
	return rows
}
