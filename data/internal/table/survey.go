package table

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
)

// A survey tallies a table's training rows.
type survey struct {
	columns       []cells.Tally
	trainedTarget cells.Tally
	// The target's values and names come from all rows, so that a rare class
	// has a number wherever it falls.
	targetValues, targetNames cells.Tally
	// least and most are the extremes of a numeric target, in training rows.
	least, most extreme
}

// An extreme is the value in a row.
type extreme struct {
	value float64
	line  int
}

func (s *survey) addTrainedTarget(cell string, mark cells.Mark, line, index int) {
	s.trainedTarget.Add(cell, mark, line, index)
	y, ok := mark.Parse(cell)
	if ok && (s.least.line == 0 || y < s.least.value) {
		s.least = extreme{y, line}
	}
	if ok && (s.most.line == 0 || y > s.most.value) {
		s.most = extreme{y, line}
	}
}

// surveyByType tallies each column as numbers or as text, whichever it is.
// Listing every distinct number would be slow, so the rare column that mixes
// numbers into its categories takes a second pass.
func (t *table) surveyByType(ctx context.Context, held []bool, asked []string) (*survey, error) {
	asText := make([]bool, len(t.Names))
	for i := range t.Names {
		asText[i] = i == t.target || asked[i] == codec.AsCategories || asked[i] == "" && t.isID(i)
	}
	s, err := t.survey(ctx, held, asText)
	if err != nil {
		return nil, err
	}
	again := false
	for i, name := range t.Names {
		if asText[i] || asked[i] != "" {
			continue
		}
		c := &s.columns[i]
		bad := c.BadCell()
		if bad != nil {
			return nil, t.ErrorAt(bad.Line, name, fmt.Errorf(
				"%w, though the column seems to hold numbers; mend it, or give %s (such cells are then missing), =categories or =ignore",
				cells.NotANumber(bad.Text), t.opts.ColumnAs(name, codec.AsNumber)))
		}
		words, _ := c.NonNumbers()
		if words > 0 && c.Numbers.Count > 0 {
			asText[i] = true
			again = true
		}
	}
	if again {
		return t.survey(ctx, held, asText)
	}
	return s, nil
}

func (t *table) survey(ctx context.Context, held, asText []bool) (*survey, error) {
	missing := t.MissingWords()
	s := &survey{columns: make([]cells.Tally, len(t.Names)), targetNames: cells.Tally{AsText: true, MissingWords: missing}}
	s.targetValues.MissingWords = missing
	for i := range s.columns {
		s.columns[i] = cells.Tally{AsText: asText[i], MissingWords: missing}
	}
	// Each training row is sampled with the chance that leaves a whole sample in the end.
	random := rand.New(rand.NewPCG(0, 0))
	wanted := cells.SampleSize
	left := len(held) - codec.CountTrue(held)
	return s, t.eachItem(ctx, held, func(r sniff.Row, index int, isHeld bool) error {
		if t.target >= 0 {
			s.targetValues.Add(r.Cells[t.target], t.Mark, r.Line, index)
			s.targetNames.Add(r.Cells[t.target], t.Mark, r.Line, index)
		}
		if isHeld {
			return nil
		}
		if t.target >= 0 {
			s.addTrainedTarget(r.Cells[t.target], t.Mark, r.Line, index)
		}
		for i, cell := range r.Cells {
			s.columns[i].Add(cell, t.Mark, r.Line, index)
		}
		if random.IntN(left) < wanted {
			for i, cell := range r.Cells {
				s.columns[i].AddToSample(cell, t.Mark)
			}
			wanted--
		}
		left--
		return nil
	})
}
