package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// pairs are a sheet with a column of sources and one of their targets.
type pairs struct {
	*sheet
	source, target int
}

// newPairs takes the first two columns, other than an ID, for a side that is -1.
func newPairs(s *sheet, source, target int) pairs {
	isText := func(column int) int {
		if s.hasHeader && (sniff.IsIDName(s.Names[column]) || s.Names[column] == sniff.DefaultName(column)) {
			return 0
		}
		return 1
	}
	if source < 0 {
		source = s.best(target, isText)
	}
	if target < 0 {
		target = s.best(source, isText)
	}
	return pairs{s, source, target}
}

// matchPairs finds a model's columns.
func matchPairs(s *sheet, schema codec.Schema) pairs {
	source, target := s.namedColumns(append([]string{schema.Input}, sourceNames...), append([]string{schema.Target}, targetNames...))
	return newPairs(s, source, target)
}

func (p pairs) leaveOutHalves() error {
	return p.leaveOut("that lack a source or a target", func(r sniff.Row) bool { return r.Cells[p.source] == "" || r.Cells[p.target] == "" })
}

// holdOut leaves out the pairs that are too long, since half a pair would teach or measure
// something else, and marks the test part of the rest. Those of one source stay together.
func (p pairs) holdOut(schema codec.Schema) ([]bool, error) {
	which := fmt.Sprintf("with over %d %s in the source or %d %s in the target, which %s changes",
		schema.Shape[0], schema.InputAs, schema.TargetLength-1, schema.TargetAs, p.opts.OptionSet("Window", "N"))
	err := p.leaveOut(which, func(r sniff.Row) bool {
		return len(tokenize(r.Cells[p.source], schema.InputAs)) > schema.Shape[0] ||
			len(tokenize(r.Cells[p.target], schema.TargetAs)) >= schema.TargetLength
	})
	if err != nil || !p.opts.Holdout.On {
		return make([]bool, len(p.rows)), err
	}
	sources := p.column(p.source, nil)
	for i, source := range sources {
		sources[i] = strings.Join(tokenize(source, schema.InputAs), " ")
	}
	return holdSources(p.name, sources, p.opts.Holdout)
}

// holdSources marks a seeded fifth of some pairs, or a fold, by their sources.
func holdSources(name string, sources []string, h codec.Holdout) ([]bool, error) {
	total := len(sources)
	from, to, err := h.Span(name, total, 5)
	if err != nil {
		return nil, err
	}
	if h.Folds == 0 {
		held := holdGroups(sources, to-from, h.Seed)
		if !slices.Contains(held, true) {
			return nil, fault.Inputf("%s: holds one source, too few to hold out a test part; give more, or %s", name, h.OptionSet("HoldOut", "false"))
		}
		return held, nil
	}
	held := markGroups(shuffledGroups(sources, h.Seed), total, total-to, total-from)
	if !slices.Contains(held, true) || !slices.Contains(held, false) {
		return nil, fault.Inputf("%s: has too few different sources for %d folds", name, h.Folds)
	}
	return held, nil
}

// holdGroups marks the items that share a key, key after key in a seeded order,
// until n are marked or only one key is left.
func holdGroups(keys []string, n int, seed uint64) []bool {
	groups := shuffledGroups(keys, seed)
	return markGroups(groups[:len(groups)-1], len(keys), 0, n)
}

// shuffledGroups lists the items of each key. Saved runs find their test items by this order.
func shuffledGroups(keys []string, seed uint64) [][]int {
	items := map[string][]int{}
	for i, key := range keys {
		items[key] = append(items[key], i)
	}
	distinct := slices.Sorted(maps.Keys(items))
	var groups [][]int
	for _, k := range codec.Shuffled(len(distinct), seed) {
		groups = append(groups, items[distinct[k]])
	}
	return append(groups[1:], groups[0])
}

// markGroups lays groups end to end, and marks the items of those that start in [from, to).
func markGroups(groups [][]int, total, from, to int) []bool {
	held := make([]bool, total)
	start := 0
	for _, group := range groups {
		for _, i := range group {
			held[i] = from <= start && start < to
		}
		start += len(group)
	}
	return held
}

// layOut settles how each side is tokenized, and its length. It looks at all rows, so
// that one is not too long merely because it is held out.
func (p pairs) layOut() codec.Schema {
	side := func(column int, asked string) (as string, length int) {
		lines := p.column(column, nil)
		as = asked
		if !IsTokenizer(as) {
			as = suggestTokenizer(lines, asTokens)
		}
		usual, longest := measure(lines, as)
		// Every item takes as long as the longest, so an outlier does not set the length.
		return as, min(cmp.Or(p.opts.Window, min(2*usual, maxSideLength)), longest)
	}
	s := codec.Schema{Kind: codec.Pairs, Shape: []int{0}, Input: p.recorded(p.source, p.opts.Input), Target: p.recorded(p.target, p.opts.Target)}
	s.InputAs, s.Shape[0] = side(p.source, p.opts.InputAs)
	s.TargetAs, s.TargetLength = side(p.target, p.opts.TargetAs)
	s.TargetLength++ // for the end mark
	return s
}

func (p pairs) fitSymbols(s *codec.Schema, held []bool) {
	sources := p.column(p.source, held)
	s.Symbols = fitVocabulary(sources, s.InputAs, p.opts.Vocabulary, false).symbols
	targets := fitVocabulary(p.column(p.target, held), s.TargetAs, p.opts.Vocabulary, false)
	s.Classes = append([]string{endMark}, targets.symbols...)
	first := p.rows[0].Cells
	p.opts.Logf("%s: pairs such as %.40q and %.40q, fitted on %d of %d rows", p.name, first[p.source], first[p.target], len(sources), len(p.rows))
	p.opts.Logf("  %s: the source, %s; %s changes that", p.Names[p.source], symbolsNote(s.Symbols, s.InputAs, s.Shape[0]), p.opts.Option("InputAs"))
	p.opts.Logf("  %s: the target, %s; %s changes that", p.Names[p.target], symbolsNote(s.Classes[1:], s.TargetAs, s.TargetLength-1), p.opts.Option("TargetAs"))
}

func (p pairs) encode(schema codec.Schema) (*codec.Set, error) {
	if err := p.opts.CheckSize(p.name, len(p.rows), schema.TargetLength); err != nil {
		return nil, err
	}
	set, err := p.encodeInputs(schema, p.source)
	if err != nil {
		return nil, err
	}
	targets := make([]int32, 0, len(p.rows)*schema.TargetLength)
	unknown := 0
	for _, r := range p.rows {
		numbers := targetVocabulary(schema).number(tokenize(r.Cells[p.target], schema.TargetAs))
		if slices.Contains(numbers, 0) {
			unknown++
		}
		for i := range numbers {
			numbers[i]++ // past the end mark
		}
		targets = append(targets, padded(append(numbers, 0), schema.TargetLength)...)
	}
	if unknown > 0 {
		p.opts.Logf("%s: %d of %d targets have rare or unseen %s, which become %s", p.name, unknown, len(p.rows), schema.TargetAs, unknownSymbol)
	}
	set.Targets = codec.Dense(targets, len(p.rows), []int{schema.TargetLength})
	return set, nil
}
