package ratings

import (
	"context"
	"fmt"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// A table is a file with a row for each rating.
type table struct {
	name    string
	dialect sniff.Dialect
	// target is the column of ratings, if it was asked for by name.
	target       string
	users, items numbering
	rows         []row
}

type row struct {
	user, item int32
	value      float32
	line       int32
}

// A numbering gives each name a number, in order of appearance.
type numbering struct {
	names   []string
	numbers map[string]int32
}

func (n *numbering) of(name string) int32 {
	number, ok := n.numbers[name]
	if !ok {
		if n.numbers == nil {
			n.numbers = map[string]int32{}
		}
		name = strings.Clone(name) // so as not to keep its whole row
		number = int32(len(n.names))
		n.numbers[name] = number
		n.names = append(n.names, name)
	}
	return number
}

// readTable goes by what schema has of the column of ratings, and of the training file's dialect.
func readTable(ctx context.Context, f files.File, schema codec.Schema, opts codec.Options) (*table, error) {
	src, err := sniff.OpenTable(f, sniff.Hints{Target: schema.Target, Dialect: schema.Dialect}, opts.Options)
	if err != nil {
		return nil, err
	}
	if err := src.Scan(ctx, func(sniff.Row) {}); err != nil {
		return nil, err
	}
	if len(src.Names) < 3 {
		return nil, fault.Inputf("%s: has %d columns, and ratings need three: a user, an item and the rating", f.Name, len(src.Names))
	}
	t := &table{name: f.Name, dialect: src.Dialect(), target: schema.Target, rows: make([]row, 0, src.Rows)}
	columns, err := findColumns(src, schema.Target, opts)
	if err != nil {
		return nil, err
	}
	user := columns[userColumn]
	item := columns[itemColumn]
	rating := columns[ratingColumn]
	if rating == user || rating == item {
		return nil, fault.Inputf("%s: column %q names the users or the items, and cannot also hold the ratings", f.Name, src.Names[rating])
	}
	opts.Logf("%s: the users are in %q, the items in %q, and the ratings in %q", f.Name, src.Names[user], src.Names[item], src.Names[rating])

	err = src.EachRow(ctx, func(r sniff.Row) error {
		cell := r.Cells[rating]
		if cells.IsMissing(cell) || cells.IsPlaceholder(cell) || r.Cells[user] == "" || r.Cells[item] == "" {
			return nil
		}
		value, ok := src.Mark.Parse(cell)
		if !ok {
			return src.ErrorAt(r.Line, src.Names[rating], fmt.Errorf("%.20q is not a number", cell))
		}
		t.rows = append(t.rows, row{
			user:  t.users.of(identifier(src.Mark, r.Cells[user])),
			item:  t.items.of(identifier(src.Mark, r.Cells[item])),
			value: float32(value),
			line:  int32(r.Line),
		})
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(t.rows) == 0:
		return nil, fault.Inputf("%s: no row has a user, an item and a rating", f.Name)
	case len(t.rows) < src.Rows:
		opts.Logf("%s: leaving out the rows that lack one of those (%d of %d)", f.Name, src.Rows-len(t.rows), src.Rows)
	}
	return t, nil
}

// identifier drops the ".0" that a spreadsheet may give a number.
func identifier(mark cells.Mark, cell string) string {
	whole, ok := strings.CutSuffix(cell, string(mark)+"0")
	if ok && cells.IsNumeral(whole) {
		return whole
	}
	return cell
}
