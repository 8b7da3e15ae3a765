package layers_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestAttentionAndItsGradientsFollowTheFormula(t *testing.T) {
	const steps, places, batch, size, querySize, width = 2, 4, 3, 5, 6, 7
	lengths := []float32{4, 0, 2}
	d := testdevice.Open(t)
	store := engine.NewStore(d, 1)
	defer store.Close()
	g, normal := store.Graph(), engine.Normal(0.7)
	names := []string{"memory", "queries", "a.query.weight", "a.key.weight", "a.key.bias", "a.score.weight"}
	var operands []engine.Value
	for i, shape := range [][]int{{places, batch, size}, {steps, batch, querySize}, {width, querySize}, {width, size}, {width}, {1, width}} {
		operands = append(operands, g.Param(names[i], normal, shape...))
	}
	weights := layers.Attention(operands[0], g.State("lengths", engine.Exactly(lengths...), batch), "a", width)(operands[1])
	read := layers.Attend(operands[0], weights)
	g.Output("read", read)
	for i, gradient := range engine.Grad(read.Square().Sum(), operands...) {
		g.Output(names[i], gradient)
	}
	p, err := g.Compile()
	if err == nil {
		defer p.Close()
		err = p.Run()
	}
	if err != nil {
		t.Fatal(err)
	}

	got, at := map[string][]float32{}, map[string][]float64{}
	got["read"], _ = p.Get("read")
	for _, name := range names {
		got[name], _ = p.Get(name)
		values, _ := store.Get(name)
		at[name] = convertedTo[float64](values)
	}
	formula := func() (all []float64) {
		row := func(name string, i, n int) []float64 { return at[name][i*n:][:n] }
		for query := range steps * batch {
			item, sum, total := query%batch, make([]float64, size), 0.
			for place := range int(lengths[item]) {
				m, score := row("memory", place*batch+item, size), 0.
				for j, v := range at["a.score.weight"] {
					asked := floats.Dot(row("a.query.weight", j, querySize), row("queries", query, querySize))
					score += v * math.Tanh(asked+floats.Dot(row("a.key.weight", j, size), m)+at["a.key.bias"][j])
				}
				floats.AddScaled(sum, math.Exp(score), m)
				total += math.Exp(score)
			}
			if total > 0 {
				floats.Scale(1/total, sum)
			}
			all = append(all, sum...)
		}
		return all
	}
	want := map[string][]float32{"read": convertedTo[float32](formula())}
	for _, name := range names {
		original := at[name]
		want[name] = convertedTo[float32](fd.Gradient(nil, func(moved []float64) float64 {
			at[name] = moved
			y := formula()
			return floats.Dot(y, y)
		}, original, &fd.Settings{Formula: fd.Central}))
		at[name] = original
	}
	if err := opcheck.Compare(got, want, backend.Precision(d.Status().Precision).Tolerance()); err != nil {
		t.Error(err)
	}
	if empty := got["read"][size : 2*size]; !slices.Equal(empty, make([]float32, size)) {
		t.Errorf("an item of length 0 read %v", empty)
	}
}

func convertedTo[To, From float32 | float64](values []From) (converted []To) {
	for _, v := range values {
		converted = append(converted, To(v))
	}
	return converted
}

func TestAttentionNamesShapesThatDoNotFit(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 1)
	defer store.Close()
	for want, build := range map[string]func(x engine.Value){
		"must be [S,B,M] and [B]":     func(x engine.Value) { layers.Attention(x, x, "a", 2) },
		"must be [T,3,Q]":             func(x engine.Value) { layers.Attention(x, engine.Value{}, "a", 2)(x.Transpose(1, 0, 2)) },
		"must be [S,B,M] and [T,B,S]": func(x engine.Value) { layers.Attend(x, x) },
	} {
		g := store.Graph()
		build(g.Const(1).Broadcast(2, 3, 4))
		if _, err := g.Compile(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
