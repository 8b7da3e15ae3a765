package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Sequence is some symbols, and the text that they make.
type Sequence struct {
	Symbols []string
	Text    string
}

// Pair is an item of a set of pairs, with what a model made of its source.
type Pair struct {
	Row                    int32
	Source, Target, Output Sequence
}

// Transduction is a model's outputs for the pairs of a set.
type Transduction struct {
	// Items names the set in captions, such as "2,000 test items".
	Items string
	Pairs []Pair
}

const maxExamples = 12

// Examples are a few of the pairs, at even intervals.
func (t Transduction) Examples() []Pair {
	examples := make([]Pair, min(len(t.Pairs), maxExamples))
	for i := range examples {
		examples[i] = t.Pairs[(2*i+1)*len(t.Pairs)/(2*len(examples))]
	}
	return examples
}

// Figures lists the examples and, if there are any, the worst mistakes.
func (t Transduction) Figures() []Figure {
	var wrong []Pair
	var symbols, total int
	edits := map[int32]int{}
	for _, p := range t.Pairs {
		edits[p.Row] = editDistance(p.Output.Symbols, p.Target.Symbols)
		if edits[p.Row] > 0 {
			wrong = append(wrong, p)
		}
		symbols += len(p.Target.Symbols)
		total += edits[p.Row]
	}
	list := func(pairs []Pair) *table {
		listed := &table{Headings: []string{"item", "source", "target", "output", "edits"}}
		for _, p := range pairs {
			verdict := "✓"
			if edits[p.Row] > 0 {
				verdict = Count(edits[p.Row])
			}
			listed.Rows = append(listed.Rows, []string{fmt.Sprint(p.Row + 1), p.Source.Text, p.Target.Text, p.Output.Text, verdict})
		}
		return listed
	}
	figures := []Figure{{Title: "Examples", Table: list(t.Examples()), Caption: fmt.Sprintf(
		"The model gets %s of %s exactly right. Mending the rest takes %s, for targets of %s in all. An edit adds, drops or replaces a symbol.",
		Count(len(t.Pairs)-len(wrong)), t.Items, counted(total, "edit"), counted(symbols, "symbol"))}}
	if len(wrong) == 0 {
		return figures
	}
	slices.SortStableFunc(wrong, func(a, b Pair) int { return cmp.Compare(edits[b.Row], edits[a.Row]) })
	return append(figures, Figure{
		Title: "Worst mistakes", Caption: "The outputs that need the most edits.", Table: list(wrong[:min(len(wrong), maxMistakeRows)]),
	})
}

// editDistance is Levenshtein's.
func editDistance(from, to []string) int {
	costs := make([]int, len(to)+1) // of reaching each prefix of to
	for j := range costs {
		costs[j] = j
	}
	for _, have := range from {
		replace := costs[0]
		costs[0]++
		for j, want := range to {
			if have != want {
				replace++
			}
			replace, costs[j+1] = costs[j+1], min(replace, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(to)]
}
