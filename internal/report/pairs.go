package report

import (
	"context"
	"fmt"

	"github.com/origo/origo/data"
)

// addPairs compares what a model of pairs writes with the targets, and shows where it looked.
func (r Run) addPairs(ctx context.Context, page *Page) error {
	s := r.sample()
	if s.Kind != data.Pairs || targetWidth(s.Set) == 0 {
		return nil
	}
	all := Transduction{Items: s.caption}
	items := map[int32]predicted{}
	err := r.eachPrediction(ctx, s, func(p predicted) error {
		if len(p.output) != len(p.target) {
			return fmt.Errorf("a prediction has %d symbols, and a target has %d", len(p.output), len(p.target))
		}
		items[p.row] = p
		all.Pairs = append(all.Pairs, Pair{
			Row: p.row, Source: spelled(p.input, s.SpellInput), Target: spelled(p.target, s.SpellTarget), Output: spelled(p.output, s.SpellTarget),
		})
		return nil
	})
	if err != nil {
		return err
	}
	page.Figures = append(page.Figures, all.Figures()...)

	examples := all.Examples()
	var read, written []int32
	for _, p := range examples {
		read = append(read, converted[int32](items[p.Row].input)...)
		written = append(written, converted[int32](items[p.Row].output)...)
	}
	count := len(examples)
	weights, err := r.Net.Alignment(count, read, written)
	if err != nil {
		return fmt.Errorf("the model's Alignment: %w", err)
	}
	if weights != nil {
		page.Figures = append(page.Figures, Attention(examples, weights, len(written)/count, len(read)/count))
	}
	return nil
}

// spelled takes symbols up to the first that has no spelling: an end mark, or padding.
func spelled(numbers []float32, spell func([]int32) string) (s Sequence) {
	symbols := converted[int32](numbers)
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
