package serve

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

// A csvFile is a client's own, or else was written from the records of a JSON list.
type csvFile struct {
	content   []byte
	isRecords bool
}

// predictCSV answers for the kinds of data in which an item has many rows.
func (m *Model) predictCSV(ctx context.Context, a *answer, file csvFile, top int) error {
	opts := data.Options{Records: file.isRecords, Log: a.notice}
	if m.info.Schema.Kind == data.Ratings {
		return m.recommend(ctx, a, file.content, opts, top)
	}
	forecasts, err := m.forecast(ctx, file.content, opts, maxItems)
	if err != nil {
		return err
	}
	for _, f := range forecasts {
		for _, e := range readout.ForecastEntries("", f) {
			if err := a.add(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// recommend gives each user an entry for each of the top items that they have not rated.
func (m *Model) recommend(ctx context.Context, a *answer, file []byte, opts data.Options, top int) error {
	if top < 1 || top > maxItems {
		return fault.Inputf(`"top" is %d, and must be from 1 to %d`, top, maxItems)
	}
	schema := m.info.Schema
	width := len(schema.Symbols)
	return m.withTable(ctx, file, m.batchMemory(batchItems), func(table io.Reader) error {
		users, ratings, err := schema.ReadRatings(ctx, table, opts)
		if err != nil {
			return err
		}
		if len(users) > maxItems {
			return overLimit("there are %d users, and the limit is %d", len(users), maxItems)
		}
		rated := make([][]int, len(users))
		levels := make([][]int, len(users))
		for _, r := range ratings {
			rated[r.User] = append(rated[r.User], r.Item)
			levels[r.User] = append(levels[r.User], r.Level)
		}
		name := func(user int) string { return fmt.Sprintf("user %q", users[user]) }
		encode := func(user int) (data.Fields, error) {
			row := slices.Repeat([]float64{math.NaN()}, width)
			for i, item := range rated[user] {
				row[item] = float64(schema.Levels[levels[user][i]])
			}
			return m.onlyInput(schema.EncodeNumbers(row, 1))
		}
		return m.eachItem(ctx, items{len(users), name, encode}, func(user int, _ data.Fields, main *tensor.Dense, i int) error {
			if main == nil || main.Size() != main.Shape()[0]*width {
				return fault.Inputf("the model does not predict a rating for each of its %d items", width)
			}
			expected := main.Float32s()[i*width:][:width]
			for _, item := range readout.Recommended(expected, rated[user], top) {
				e := readout.RatingEntry(users[user], schema.Symbols[item], expected[item])
				if err := a.add(e); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
