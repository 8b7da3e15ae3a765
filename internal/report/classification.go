package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/origo/origo/internal/scores"
)

// Classification gathers what a classifier says of the items of a set.
type Classification struct {
	// Items names the set in captions, such as "2,000 test items".
	Items    string
	Classes  []string
	outcomes []outcome
}

type outcome struct {
	row int32
	confusion
	// ofTruth and ofPredicted are those classes' probabilities.
	ofTruth, ofPredicted float64
}

type confusion struct{ truth, predicted int }

// Add takes an item's row in its set, its true class, and a logit for each class.
func (c *Classification) Add(row int32, truth int, logits []float32) error {
	if truth < 0 || truth >= len(logits) {
		return fmt.Errorf("item %d is of class %d, and the model has %d outputs", row, truth, len(logits))
	}
	predicted, probabilities := scores.Best(logits), slices.Clone(logits)
	scores.Softmax(probabilities)
	c.outcomes = append(c.outcomes, outcome{row, confusion{truth, predicted}, float64(probabilities[truth]), float64(probabilities[predicted])})
	return nil
}

// Figures draws the confusion matrix and, if there are any, the worst mistakes.
func (c *Classification) Figures(show Show) ([]Figure, error) {
	figures := []Figure{c.confusionMatrix()}
	wrong := slices.DeleteFunc(slices.Clone(c.outcomes), func(o outcome) bool { return o.truth == o.predicted })
	if len(wrong) == 0 {
		return figures, nil
	}
	var mistakes []mistake
	for _, o := range wrong {
		mistakes = append(mistakes, mistake{o.row, -o.ofTruth, []Fact{
			{"true", c.Classes[o.truth]}, {"predicted", c.Classes[o.predicted]}, {"confidence", percent(o.ofPredicted)},
		}})
	}
	caption := fmt.Sprintf("The model gets %s of %s wrong. These gave the true class the least probability.", Count(len(wrong)), c.Items)
	figure, err := worst(mistakes, caption, show)
	return append(figures, figure), err
}

// matrix counts predictions: a row is a true class, and a column a predicted one.
type matrix struct {
	Columns []string
	Rows    []matrixRow
	// Precisions has one for each column that is a class.
	Precisions []string
}

type matrixRow struct {
	Class  string
	Cells  []matrixCell
	Recall string
}

type matrixCell struct {
	Count int
	Share float64 // of its row
	Right bool
}

// Shade is how strongly to colour the cell. The root lets rare mistakes show.
func (c matrixCell) Shade() int { return int(100 * math.Sqrt(c.Share)) }

// maxClasses is the most that a matrix can show and still be read.
const maxClasses = 20

func (c *Classification) confusionMatrix() Figure {
	counts := map[confusion]int{}
	totals := make([]int, len(c.Classes))
	predictions := map[int]int{}
	for _, o := range c.outcomes {
		counts[o.confusion]++
		predictions[o.predicted]++
		totals[o.truth]++
	}
	shown := c.mostConfused(counts)
	m := &matrix{}
	for _, truth := range shown {
		row := matrixRow{Class: c.Classes[truth]}
		rest := totals[truth]
		share := func(count int) float64 { return float64(count) / float64(max(1, totals[truth])) }
		for _, predicted := range shown {
			count := counts[confusion{truth, predicted}]
			row.Cells = append(row.Cells, matrixCell{count, share(count), truth == predicted})
			rest -= count
		}
		if len(shown) < len(c.Classes) {
			row.Cells = append(row.Cells, matrixCell{Count: rest, Share: share(rest)})
		}
		if totals[truth] > 0 {
			row.Recall = percent(share(counts[confusion{truth, truth}]))
		}
		precision := ""
		if predictions[truth] > 0 {
			precision = fmt.Sprintf("%.0f%%", 100*float64(counts[confusion{truth, truth}])/float64(predictions[truth]))
		}
		m.Precisions = append(m.Precisions, precision)
		m.Columns, m.Rows = append(m.Columns, row.Class), append(m.Rows, row)
	}
	caption := fmt.Sprintf("What the model predicts (columns) for each true class (rows), over %s.", c.Items)
	if len(shown) < len(c.Classes) {
		m.Columns = append(m.Columns, "all others")
		caption += fmt.Sprintf(" Of %s classes, these %d are the most often confused.", Count(len(c.Classes)), len(shown))
	}
	return Figure{Title: "Confusion matrix", Caption: caption, Matrix: m}
}

// mostConfused picks the classes to show: both of each of the commonest
// confusions, and then the rest in order, while there is room.
func (c *Classification) mostConfused(counts map[confusion]int) []int {
	var ranked []int
	for _, pair := range slices.SortedFunc(maps.Keys(counts), func(a, b confusion) int {
		return cmp.Or(counts[b]-counts[a], a.truth-b.truth, a.predicted-b.predicted)
	}) {
		if pair.truth != pair.predicted {
			ranked = append(ranked, pair.truth, pair.predicted)
		}
	}
	for class := range c.Classes {
		ranked = append(ranked, class)
	}
	shown := map[int]bool{}
	for _, class := range ranked {
		if len(shown) < maxClasses {
			shown[class] = true
		}
	}
	return slices.Sorted(maps.Keys(shown))
}
