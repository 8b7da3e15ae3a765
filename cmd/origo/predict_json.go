package main

import (
	"fmt"
	"math"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
)

// predictJSON prints an entry for each item: of the values that --output names, as they are, or else of every output.
func (c *predictCommand) predictJSON(s *shell, net *engine.Net, set *data.Set, names []string) error {
	info := net.Info()
	speller := readout.Speller{Limit: math.MaxInt}
	return predictChunks(s, net, set, namedChunk, c.Output, func(chunk []int32, outputs data.Fields) error {
		var main *tensor.Dense
		if c.Output == nil && info.Output != "" {
			main = asFloats(outputs[info.Output])
		}
		var entries []readout.Entry
		for i, item := range chunk {
			e, err := speller.Entry(info, outputs, main, i)
			if err != nil {
				return fmt.Errorf("%s: %w", names[item], err)
			}
			e.Input = names[item]
			entries = append(entries, e)
		}
		return printEntries(s, entries)
	})
}

func printEntries(s *shell, entries []readout.Entry) error {
	for _, e := range entries {
		if err := printJSON(s, e); err != nil {
			return err
		}
	}
	return nil
}
