package main

import (
	"encoding/csv"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
)

// maxExpected bounds the expected ratings that are held at once.
const maxExpected = 1 << 22

// recommend gives each user a row for each item that is recommended.
func (c *predictCommand) recommend(s *shell, net *engine.Net, out *csv.Writer) error {
	schema := net.Info().Schema
	set, names, err := c.readInputs(s, schema)
	if err != nil {
		return err
	}
	width := len(schema.Symbols)
	rows := [][]string{{"input", "prediction", "rating"}}
	var entries []readout.Entry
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
			for _, item := range readout.Recommended(expected, rated, c.Top) {
				if c.JSON {
					entries = append(entries, readout.RatingEntry(names[user], schema.Symbols[item], expected[item]))
				} else {
					rows = append(rows, []string{asText(names[user]), asText(schema.Symbols[item]), formatNumber(expected[item])})
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printEntries(s, entries)
	}
	return out.WriteAll(rows)
}
