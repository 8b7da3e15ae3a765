// Package table reads the rows of a CSV file as items, with a feature or several for each column.
//
// Every statistic is fitted on the training rows. A column is left out if it has one value, counts
// the rows, or holds words that mostly occur once or that number over 10,000. A column that is
// named as an ID is read as words. Numbers among which a few cells are words, or quantities such as
// "3 kg", are an error, since reading them as categories would hide the mistake. Dates whose order
// of day and month the rows do not settle are read as words.
//
// A target is refused if it has one class, has a word among numbers, has NA among two-letter
// classes, or has a number over 100 times the usual range away from the rest. The error names any
// option that overrides it.
package table

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// A table is read from the start for each job (to count, to fit, to encode), so
// that only features fill memory.
type table struct {
	*sniff.Table
	opts   codec.Options
	target int      // the index of the target column, or -1
	keys   []uint64 // of the items, which are the rows that have a target
	// unlabelled has the line of the first row with each word for a missing target.
	unlabelled map[string]int
}

// open finds the layout, and counts the items.
func open(ctx context.Context, f files.File, target string, hints sniff.Hints, opts codec.Options) (*table, error) {
	layout, err := sniff.OpenTable(f, hints, opts.Options)
	if err != nil {
		return nil, err
	}
	t := &table{Table: layout, opts: opts, target: -1, unlabelled: map[string]int{}}
	if target != "" {
		t.target, err = t.Named(target)
		if err != nil {
			return nil, opts.NoColumn(f.Name, "the target", err)
		}
	}
	return t, t.count(ctx)
}

// hintsOf is what a model knows of a later file.
func hintsOf(schema codec.Schema) sniff.Hints {
	hints := sniff.Hints{Dialect: schema.Dialect, Headerless: hadNoHeader(schema)}
	for _, c := range codec.Used(schema.Columns) {
		hints.Columns = append(hints.Columns, c.Name)
	}
	hints.NameColumns = func(width int) ([]string, error) { return nameColumns(schema, width) }
	return hints
}

func hadNoHeader(schema codec.Schema) bool {
	for i, c := range schema.Columns {
		if c.Name != sniff.DefaultName(i) && c.Name != sniff.DefaultName(i+1) {
			return false
		}
	}
	return true
}

// nameColumns gives a file without a header the columns of the training data, with or without the target.
func nameColumns(schema codec.Schema, width int) (names []string, err error) {
	switch {
	case !hadNoHeader(schema):
		return nil, fmt.Errorf("has no header that names the model's columns, such as %q; add one", schema.Columns[0].Name)
	case width == len(schema.Columns):
		for _, c := range schema.Columns {
			names = append(names, c.Name)
		}
		return names, nil
	case width != len(schema.Columns)+1 || schema.Target == "":
		return nil, fmt.Errorf("has %d columns and no header, and the model takes %d besides any target", width, len(schema.Columns))
	}
	return sniff.DefaultNames(width), nil
}

func (t *table) lacksTarget(r sniff.Row) bool {
	return t.target >= 0 && t.MissingWords().Has(r.Cells[t.target])
}

// isID reports whether a column is named as one that only identifies the rows.
func (t *table) isID(column int) bool { return t.IsIndex(column) || sniff.IsIDName(t.Names[column]) }

// count gives each item a key, which is equal for copies of a row, whatever their IDs.
func (t *table) count(ctx context.Context) error {
	var compared []int
	for column := range t.Names {
		if column != t.target && !t.isID(column) {
			compared = append(compared, column)
		}
	}
	var joined []byte
	var targets []uint64
	err := t.Scan(ctx, func(r sniff.Row) {
		if t.lacksTarget(r) {
			word := r.Cells[t.target]
			t.unlabelled[word] = cmp.Or(t.unlabelled[word], r.Line)
			return
		}
		joined = joined[:0]
		for _, column := range compared {
			joined = append(append(joined, r.Cells[column]...), 0)
		}
		t.keys = append(t.keys, maphash.Bytes(codec.KeySeed, joined))
		if t.target >= 0 {
			targets = append(targets, maphash.String(codec.KeySeed, r.Cells[t.target]))
		}
	})
	switch {
	case err != nil:
		return err
	case len(t.keys) == 0:
		return fault.Inputf("%s: no row has a value for the target, %q", t.Name, t.Names[t.target])
	case len(t.keys) < t.Rows:
		t.opts.Logf("%s: leaving out the rows that have no %s (%d of %d)", t.Name, t.Names[t.target], t.Rows-len(t.keys), t.Rows)
	}
	if t.target >= 0 {
		t.keys = codec.CopyKeys(t.keys, targets)
	}
	t.keys = slices.Clip(t.keys)
	return nil
}

// holdOut marks the test items, and frees the keys to make room for the features.
func (t *table) holdOut(keys []uint64) ([]bool, error) {
	t.keys = nil
	return t.opts.Holdout.Mark(t.Name, keys)
}

// eachItem visits the rows that count found, with their indices among all rows.
func (t *table) eachItem(ctx context.Context, held []bool, visit func(r sniff.Row, index int, isHeld bool) error) error {
	changed := fault.Inputf("%s: changed while it was being read", t.Name)
	index, item := -1, 0
	err := t.EachRow(ctx, func(r sniff.Row) error {
		index++
		if t.lacksTarget(r) {
			return nil
		}
		item++
		if item > len(held) {
			return changed
		}
		return visit(r, index, held[item-1])
	})
	if err == nil && item < len(held) {
		return changed
	}
	return err
}
