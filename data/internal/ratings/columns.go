package ratings

import (
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// The three columns, in their usual order.
const (
	userColumn = iota
	itemColumn
	ratingColumn
)

var usualNames = [...][]string{
	userColumn:   {"user", "userid", "user_id", "user id", "customer"},
	itemColumn:   {"item", "itemid", "item_id", "item id", "movie", "movieid", "movie_id", "film", "book", "product"},
	ratingColumn: {"rating", "score", "stars"},
}

// columns has the index of each of the three in a file, or unfound.
type columns [len(usualNames)]int

const unfound = -1

func namedColumns(h sniff.Header) columns {
	c := columns{unfound, unfound, unfound}
	for i, names := range usualNames {
		for _, name := range slices.Backward(names) {
			if column, err := h.Find(name); err == nil {
				c[i] = column
			}
		}
	}
	return c
}

// findColumns goes by names, and then by position, except in records, whose fields have no order.
func findColumns(t *sniff.Table, target string, opts codec.Options) (columns, error) {
	c := namedColumns(t.Header)
	if target != "" {
		column, err := t.Named(target)
		if err == nil {
			c[ratingColumn] = column
		} else if !opts.Records {
			return c, opts.NoColumn(t.Name, "target", err)
		}
	}
	if opts.Records && slices.Contains(c[:], unfound) {
		return c, fault.Inputf(`%s: a row needs the keys "user", "item" and "rating", once each, and has %s`, t.Name, notice.Columns(t.Names))
	}
	c.fillIn(t.Header)
	return c, nil
}

// fillIn gives each that is unfound the first column that is left.
func (c *columns) fillIn(h sniff.Header) {
	free := 0
	// An unnamed first column beside named ones is an index.
	if len(h.Names) > len(c) && sniff.IsDefaultName(h.Names[0]) && !sniff.IsDefaultName(h.Names[1]) {
		free++
	}
	for i := range c {
		for ; c[i] == unfound; free++ {
			if !slices.Contains(c[:], free) {
				c[i] = free
			}
		}
	}
}

// seemsRatings tells ratings from any other table, by the names of their columns or else by their first rows.
func seemsRatings(f files.File, opts codec.Options) bool {
	if !sniff.IsTable(f, opts.Target, opts.Options) {
		return false
	}
	t, err := sniff.OpenTable(f, sniff.Hints{Target: opts.Target}, opts.Options)
	if err != nil {
		return false
	}
	if slices.Equal(t.Names, sniff.DefaultNames(len(t.Names))) {
		// A fourth column is most often a time.
		return opts.Target == "" && len(t.Names) <= 4 && areRatings(sniff.TakeSample(f, opts.Options).Rows)
	}
	c := namedColumns(t.Header)
	if opts.Target != "" {
		target, err := t.Named(opts.Target)
		if err != nil || target != c[ratingColumn] {
			return false
		}
	}
	return !slices.Contains(c[:], unfound)
}

// areRatings reports whether rows start with pairs of identifiers that differ, and go on with a short scale.
func areRatings(rows []sniff.Row) bool {
	isIdentifier := func(cell string) bool { return cells.IsNumeral(cell) || !cells.IsNumber(cell) && !cells.IsTime(cell) }
	pairs := map[[2]string]bool{}
	levels := map[string]bool{}
	for _, r := range rows {
		if len(r.Cells) <= ratingColumn {
			return false
		}
		user := r.Cells[userColumn]
		item := r.Cells[itemColumn]
		rating := r.Cells[ratingColumn]
		if !isIdentifier(user) || !isIdentifier(item) || !cells.IsNumber(rating) {
			return false
		}
		pairs[[2]string{user, item}] = true
		levels[rating] = true
	}
	return len(pairs) == len(rows) && len(levels) > 1 && len(levels) <= min(maxLevels, len(rows)/2)
}
