package main

import (
	"cmp"
	"encoding/csv"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// maxExpected bounds the expected ratings that are held at once.
const maxExpected = 1 << 22

// best lists the items with the highest expected ratings, from the best. rated is sorted, and left out.
func best(expected []float32, rated []int, count int) (items []int) {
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

// recommend gives each user a row for each item that is recommended.
func (c *predictCommand) recommend(s *shell, net *engine.Net, out *csv.Writer) error {
	schema := net.Info().Schema
	set, names, err := c.readInputs(s, schema)
	if err != nil {
		return err
	}
	width := len(schema.Symbols)
	rows := [][]string{{"input", "prediction", "rating"}}
	output := net.Info().Output
	err = predictChunks(s, net, set, max(1, maxExpected/width), []string{output}, func(chunk []int32, results data.Fields) error {
		outputs := asFloats(results[output])
		for i, user := range chunk {
			own, err := set.Items(s, chunk[i:i+1])
			if err != nil {
				return err
			}
			var rated []int
			for r := range (&data.Set{Schema: schema, Inputs: own}).KnownRatings() {
				rated = append(rated, r.Item)
			}
			expected := outputs.Float32s()[i*width:][:width]
			for _, item := range best(expected, rated, c.Top) {
				rows = append(rows, []string{asText(names[user]), asText(schema.Symbols[item]), formatNumber(expected[item])})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.WriteAll(rows)
}
