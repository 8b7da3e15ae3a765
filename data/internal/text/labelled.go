package text

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// labelledLines are a sheet with a column of text and one of classes.
type labelledLines struct {
	*sheet
	text, label int
}

// guessLines goes by the names of the columns, at least two, and then by their cells.
func guessLines(s *sheet) (l labelledLines, err error) {
	l.sheet = s
	l.text, l.label, err = s.askedColumns(textNames, labelNames)
	if err != nil {
		return l, err
	}
	prefixed := s.prefixedColumn()
	switch {
	case l.label >= 0:
	case prefixed >= 0 && prefixed != l.text:
		l.label = prefixed
	case len(s.Names) > 2:
		return l, fault.Inputf("%s: has %d columns (%s); name that of the labels with %s",
			s.name, len(s.Names), notice.Columns(s.Names), s.opts.Option("Target"))
	default:
		// The labels are the column that repeats most, or in a tie the shorter.
		l.label = s.best(l.text, func(column int) int { return -s.distinct(column) })
		if l.text < 0 && s.distinct(0) == s.distinct(1) {
			l.label = 1 - s.best(-1, s.length)
		}
	}
	return l.settle(l.column(l.label, nil)[1:])
}

// matchLines finds a model's columns by their names, and then by its classes.
func matchLines(s *sheet, schema codec.Schema) (labelledLines, error) {
	l := labelledLines{sheet: s}
	l.text, l.label = s.namedColumns(append([]string{schema.Input}, textNames...), append([]string{schema.Target}, labelNames...))
	if l.label < 0 {
		l.label = s.best(l.text, func(column int) int { return s.knownLabels(schema.Classes, column) })
	}
	return l.settle(schema.Classes)
}

// settle takes the longest column as the text, if need be, and the first row as a
// header if its label is a word that is no class.
func (l labelledLines) settle(classes []string) (labelledLines, error) {
	if l.text < 0 {
		l.text = l.best(l.label, l.length)
	}
	first := l.rows[0].Cells[l.label]
	mayHaveHeader := !l.hasHeader && l.opts.Header == 0 && len(l.rows) > 2*l.distinct(l.label)
	if mayHaveHeader && !cells.IsNumber(first) && !cells.IsMissing(first) && cells.FindCategory(classes, first, cells.Point) < 0 {
		return l, l.takeHeader()
	}
	return l, nil
}

// checkMissingLabels refuses to leave out the rows of a label such as NA, if it may be a class.
func (l labelledLines) checkMissingLabels() error {
	var labels cells.Tally
	for _, r := range l.rows {
		labels.Add(r.Cells[l.label], cells.Point, r.Line, 0)
	}
	classes, _ := labels.Commonest(cells.MaxDistinct)
	for _, r := range l.rows {
		if err := l.opts.CheckMissingLabel(l.name, r.Line, r.Cells[l.label], classes); err != nil {
			return err
		}
	}
	return nil
}

// leaveOutIncomplete leaves out the rows that are no items. Any word may be a text, such as the surname Null.
func (l labelledLines) leaveOutIncomplete() error {
	err := l.leaveOut("that lack a text or a label", func(r sniff.Row) bool { return r.Cells[l.text] == "" || r.Cells[l.label] == "" })
	if err != nil {
		return err
	}
	isUnlabelled := func(r sniff.Row) bool { return l.opts.Missing.Has(r.Cells[l.label]) }
	first := slices.IndexFunc(l.rows, isUnlabelled)
	if first < 0 {
		return nil
	}
	which := fmt.Sprintf("whose label is a word for a missing value, such as %q, which %s changes", l.rows[first].Cells[l.label], l.opts.Option("Missing"))
	return l.leaveOut(which, isUnlabelled)
}

// holdOut leaves out the rows that are no items, and marks the test part of the rest.
func (l labelledLines) holdOut(schema codec.Schema) ([]bool, error) {
	if err := l.leaveOutIncomplete(); err != nil {
		return nil, err
	}
	keys := make([]uint64, len(l.rows))
	for i, r := range l.rows {
		// Texts that differ only in letter case or spacing become the same words.
		keys[i] = maphash.String(codec.KeySeed, strings.ToLower(strings.Join(strings.Fields(r.Cells[l.text]), "")))
	}
	return l.opts.Holdout.Mark(l.name, schema.SplitKeys(keys))
}

func (s *sheet) distinct(column int) int {
	return len(slices.Compact(slices.Sorted(slices.Values(s.column(column, nil)))))
}

func (s *sheet) length(column int) (bytes int) {
	for _, r := range s.rows {
		bytes += len(r.Cells[column])
	}
	return bytes
}

// knownLabels counts the model's classes among the first cells of a column.
func (s *sheet) knownLabels(classes []string, column int) (n int) {
	for _, r := range s.rows[:min(len(s.rows), sniff.SampleRows)] {
		if cells.FindCategory(classes, r.Cells[column], cells.Point) >= 0 {
			n++
		}
	}
	return n
}

// fit takes the classes from all rows, as for a table, and all else from the training rows.
func (l labelledLines) fit(held []bool) (*codec.Schema, error) {
	classes, typos, err := l.classes()
	if err != nil {
		return nil, err
	}
	texts := l.column(l.text, held)
	s := &codec.Schema{
		Kind: codec.Lines, Classes: classes, Target: l.recorded(l.label, l.opts.Target), Input: l.recorded(l.text, l.opts.Input),
		InputAs: cmp.Or(l.opts.InputAs, suggestTokenizer(texts, asWords)),
		Dialect: sniff.Dialect{Missing: l.opts.Missing},
	}
	v := fitVocabulary(texts, s.InputAs, l.opts.Vocabulary, l.opts.RareWords)
	s.Symbols = v.symbols
	s.Rare = v.rare
	usual, longest := measure(texts, s.InputAs)
	s.Shape = []int{min(cmp.Or(l.opts.Window, min(usual, maxLineLength)), longest)}
	l.opts.Logf("%s: labelled lines, fitted on %d of %d rows", l.name, len(texts), len(l.rows))
	l.opts.Logf("  %s: the text, %s; %s changes that", l.Names[l.text], symbolsNote(s.Symbols, s.InputAs, s.Shape[0]), l.opts.Option("InputAs"))
	l.opts.Logf("  %s: the target, %s", l.Names[l.label], notice.Values("classes", classes, typos))
	return s, nil
}

// classes refuses labels that seem meant as numbers to predict, or that mix a word into numbers.
func (l labelledLines) classes() (classes, typos []string, err error) {
	labels := cells.Tally{AsText: true, MissingWords: l.opts.Missing}
	name := l.Names[l.label]
	isNumeric := l.opts.TargetAs == "" && sniff.Mostly(l.rows, l.label, cells.IsNumber)
	for _, r := range l.rows {
		label := r.Cells[l.label]
		if strings.Count(label, labelPrefix) > 1 {
			return nil, nil, severalLabels(l.name, r.Line)
		}
		x, ok := cells.Point.Parse(label)
		if isNumeric && (!ok || !cells.IsWhole(x)) {
			return nil, nil, fault.Inputf("%s: row %d, column %q: the labels are numbers, and %.60q is not a whole one; mend or empty the cell, or give %s",
				l.name, r.Line, name, label, l.opts.OptionSet("TargetAs", codec.AsClasses))
		}
		labels.Add(label, cells.Point, r.Line, 0)
	}
	return labels.Classes(l.name, name, l.opts.TargetAs != "", l.opts.Notifier)
}

func (l labelledLines) encode(schema codec.Schema) (*codec.Set, error) {
	set, err := l.encodeInputs(schema, l.text)
	if err != nil {
		return nil, err
	}
	targets := make([]int32, len(l.rows))
	classes := cells.NewClassIndex(schema.Classes, cells.Point)
	for i, r := range l.rows {
		targets[i], err = classes.Find(r.Cells[l.label])
		if err != nil {
			return nil, fault.Inputf("%s: row %d, column %q: %w", l.name, r.Line, l.Names[l.label], err)
		}
	}
	set.Targets = codec.Dense(targets, len(targets), nil)
	return set, nil
}
