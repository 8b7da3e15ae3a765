package ngram

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var schema = data.Schema{
	Kind: data.Lines, InputAs: "words", Classes: []string{"x", "y", "z"},
	Symbols: []string{"<unk>", "a", "talk", "talked", "walk", "walked", "ёжик"},
}

// randomItems have up to length symbols, and a class that their first suggests.
func randomItems(seed uint64, count, length int) (items []Item) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		line := make([]int32, 1+random.IntN(length))
		for i := range line {
			line[i] = random.Int32N(int32(len(schema.Symbols)))
		}
		items = append(items, Item{line, (line[0] + random.Int32N(2)) % 3})
	}
	return items
}

func TestTheGraphGivesTheMarginsOfTheHost(t *testing.T) {
	for _, size := range []struct{ order, length int }{{1, 9}, {2, 9}, {4, 9}, {4, 1}, {MaxOrder, 9}} {
		c := Classifier{Schema: schema, Order: size.order}
		weights, err := c.Fit(t.Context(), randomItems(1, 200, size.length))
		check(t, err)
		items := append(randomItems(2, 50, size.length), Item{})
		var padded []float32
		for _, item := range items {
			row := slices.Repeat([]float32{-1}, size.length)
			for i, symbol := range item.Symbols {
				row[i] = float32(symbol)
			}
			padded = append(padded, row...)
		}

		store := engine.NewStore(testdevice.CPU(t, 1), 5)
		defer store.Close()
		g := store.Graph()
		g.Output("scores", c.Scores(g.Input("lines", engine.Int32, len(items), size.length)))
		p, err := g.Compile()
		check(t, err)
		defer p.Close()
		offsets := []float32{0, 1, -2}
		check(t, weights.Store(store, 3, offsets))
		check(t, p.Set("lines", padded))
		check(t, p.Run())
		got, err := p.Get("scores")
		check(t, err)
		for i, margin := range weights.Margins(items) {
			if want := 3*margin + offsets[i%3]; !(math.Abs(float64(got[i]-want)) < 1e-4) {
				t.Fatalf("%+v: score %d of %v is %v, and on the host %v", size, i%3, items[i/3].Symbols, got[i], want)
			}
		}
	}
}

// The reference is gradient descent on the primal problem, in float64.
func TestAMachineReachesTheOptimum(t *testing.T) {
	const class = 1
	items := randomItems(3, 30, 4)
	c := Classifier{Schema: schema, Order: 2}
	p := c.newProblem(items)
	scales := p.squaredScales(class)
	rows := make([][]float64, len(items))
	for i, vector := range p.vectors {
		rows[i] = append(make([]float64, p.featureCount), 1)
		for _, term := range vector {
			for _, f := range p.features[term.index] {
				rows[i][f.index] += float64(term.value*f.value) * math.Sqrt(float64(scales[f.index]))
			}
		}
	}
	w := make([]float64, p.featureCount+1)
	score := func(row []float64) (sum float64) {
		for j, x := range row {
			sum += x * w[j]
		}
		return sum
	}
	for range 1000 {
		gradient := slices.Clone(w)
		for i, row := range rows {
			sign := map[bool]float64{true: 1, false: -1}[items[i].Class == class]
			shortfall := max(0, 1-sign*score(row))
			for j, x := range row {
				gradient[j] -= 2 * cost * shortfall * sign * x
			}
		}
		for j := range w {
			w[j] -= 0.01 * gradient[j]
		}
	}

	weights, err := c.Fit(t.Context(), items)
	check(t, err)
	margins := weights.Margins(items)
	for i, row := range rows {
		if got, want := float64(margins[3*i+class]), score(row); !(math.Abs(got-want) < tolerance) {
			t.Errorf("the margin of item %d is %v, and at the optimum %v", i, got, want)
		}
	}
}

func TestAWordIsKnownByItsPieces(t *testing.T) {
	c := Classifier{Schema: schema, Order: 2}
	c.Schema.Classes = []string{"talking", "walking"}
	weights, err := c.Fit(t.Context(), []Item{{[]int32{2}, 0}, {[]int32{4}, 1}})
	check(t, err)
	got := weights.Margins([]Item{{Symbols: []int32{3}}, {Symbols: []int32{5}}})
	if !(got[0] > got[1]+0.1 && got[3] > got[2]+0.1) {
		t.Errorf("talked and walked have the margins %v", got)
	}
}
