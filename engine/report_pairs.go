package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/report"
)

// addPairs compares what a model of pairs writes with the targets, and shows where it looked.
func (t *trainer) addPairs(ctx context.Context, page *report.Page) error {
	if t.set.Kind != data.Pairs || !t.inLastPhase() {
		return nil
	}
	set, rows, caption := t.itemsToShow(page.State)
	items, err := datasetOf(set)
	if err != nil || items.target() == nil || !items.isHeld() {
		return err
	}
	sources, targets, outputs := items.input().symbols, items.target().symbols, map[int32][]int32{}
	all := report.Transduction{Items: caption}
	err = t.net.predictRows(ctx, set, rows, func(row int32, output []float32) error {
		if len(output) != len(targets(row)) {
			return fmt.Errorf("a prediction has %d symbols, and a target has %d", len(output), len(targets(row)))
		}
		for _, symbol := range output {
			outputs[row] = append(outputs[row], int32(symbol))
		}
		all.Pairs = append(all.Pairs, report.Pair{
			Row: row, Source: spelled(sources(row), set.SpellInput), Target: spelled(targets(row), set.SpellTarget), Output: spelled(outputs[row], set.SpellTarget),
		})
		return nil
	})
	if err != nil {
		return err
	}
	if page.Figures = append(page.Figures, all.Figures()...); t.model.Alignment == nil {
		return nil
	}
	examples := all.Examples()
	var read, written []int32
	for _, p := range examples {
		read, written = append(read, sources(p.Row)...), append(written, outputs[p.Row]...)
	}
	count := len(examples)
	weights, err := t.align(count, read, written)
	if err != nil {
		return fmt.Errorf("the model's Alignment: %w", err)
	}
	page.Figures = append(page.Figures, report.Attention(examples, weights, len(written)/count, len(read)/count))
	return nil
}

// symbols is one item of Int32.
func (all *column) symbols(row int32) []int32 {
	size := len(all.bytes) / all.count
	return backend.Cast[int32](all.bytes[int(row)*size:][:size])
}

// spelled takes symbols up to the first that has no spelling: an end mark, or padding.
func spelled(symbols []int32, spell func([]int32) string) (s report.Sequence) {
	for i := range symbols {
		text := spell(symbols[i : i+1])
		if text == "" {
			break
		}
		s.Symbols = append(s.Symbols, text)
	}
	s.Text = spell(symbols[:len(s.Symbols)])
	return s
}

// align runs the model's Alignment on a batch.
func (t *trainer) align(count int, inputs, outputs []int32) ([]float32, error) {
	g, places, steps := t.net.store.Graph(), len(inputs)/count, len(outputs)/count
	read, written := g.Input("inputs", Int32, count, places), g.Input("outputs", Int32, count, steps)
	weights := t.model.Alignment(read, written)
	if want := []int{count, steps, places}; !slices.Equal(weights.shape(), want) {
		g.Errorf("it gives %v, and must give float32%v", weights, want)
	}
	g.Output("weights", weights)
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := errors.Join(write(read.variable, inputs), write(written.variable, outputs), p.Run()); err != nil {
		return nil, err
	}
	return p.Get("weights")
}
