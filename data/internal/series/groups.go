package series

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// These bound the search for the columns that tell series apart.
const (
	maxGroupColumns    = 3
	maxGroupCandidates = 8
)

// askedGroups finds the columns that the options name, with commas between several.
func (t *table) askedGroups() (columns []int, err error) {
	if t.opts.Group == "" {
		return nil, nil
	}
	names := []string{t.opts.Group}
	if !t.Has(t.opts.Group) {
		names = strings.Split(t.opts.Group, ",")
	}
	for _, name := range names {
		column, err := t.Named(name)
		if err != nil {
			return nil, fault.Inputf("%s: %s: %w", t.Name, t.opts.Option("Group"), err)
		}
		if !t.isFree(column) {
			return nil, fault.Inputf("%s: %s: column %q is also named by another option", t.Name, t.opts.Option("Group"), name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// findGroups looks for the fewest columns that tell apart the rows that share a time, if most rows do.
func (t *table) findGroups(moments []moment) []int {
	rowsAt := map[float64]int{}
	for _, m := range moments {
		rowsAt[m.at]++
	}
	if 4*len(rowsAt) > 3*len(t.rows) {
		return nil
	}
	// Series may start and end at different times, but a measurement takes far more values than they do.
	mostSeries := 2 * slices.Max(slices.Collect(maps.Values(rowsAt)))
	candidates := t.groupCandidates(mostSeries)
	for size := 1; size <= maxGroupColumns; size++ {
		for _, columns := range combinations(candidates, size) {
			if t.separates(columns, moments, mostSeries) {
				return columns
			}
		}
	}
	return nil
}

// groupCandidates lists the full columns with few values, those of words first.
func (t *table) groupCandidates(mostValues int) (columns []int) {
	isFraction := func(cell string) bool {
		x, ok := t.Mark.Parse(cell)
		return ok && !cells.IsWhole(x)
	}
	for column := range t.Names {
		values := map[string]bool{}
		for i := 0; i < len(t.rows) && len(values) <= mostValues; i++ {
			values[t.rows[i].Cells[column]] = true
		}
		if t.isFree(column) && 1 < len(values) && len(values) <= mostValues && !sniff.Mostly(t.sample(), column, isFraction) {
			columns = append(columns, column)
		}
	}
	rank := func(column int) int {
		if sniff.Mostly(t.sample(), column, cells.IsNumber) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	return columns[:min(len(columns), maxGroupCandidates)]
}

func combinations(of []int, size int) (all [][]int) {
	if size == 0 {
		return [][]int{nil}
	}
	for i, first := range of {
		for _, rest := range combinations(of[i+1:], size-1) {
			all = append(all, append([]int{first}, rest...))
		}
	}
	return all
}

// separates reports whether some columns give a few series, in which hardly any time repeats.
// Those that do are a change of the clocks, or are refused once the series are known.
func (t *table) separates(columns []int, moments []moment, mostSeries int) bool {
	type step struct {
		name string
		at   float64
	}
	names := map[string]bool{}
	seen := map[step]bool{}
	for i, r := range t.rows {
		name := t.seriesName(r, columns)
		names[name] = true
		seen[step{name, moments[i].at}] = true
		if len(names) > mostSeries || i+1-len(seen) > len(t.rows)/100 {
			return false
		}
	}
	return 2*len(names) <= len(t.rows)
}

func (t *table) seriesName(r sniff.Row, columns []int) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = t.Mark.Canonical(r.Cells[column])
	}
	return strings.Join(parts, " / ")
}

// divide gives the series in the order of their names, and their rows in that of the file.
func (t *table) divide(moments []moment) []*series {
	named := map[string]*series{}
	if t.groups == nil {
		named[""] = &series{rows: make([]row, 0, len(t.rows))}
	}
	for i, r := range t.rows {
		name := t.seriesName(r, t.groups)
		if named[name] == nil {
			named[name] = &series{name: name}
		}
		named[name].rows = append(named[name].rows, row{r, moments[i]})
	}
	return slices.SortedFunc(maps.Values(named), func(a, b *series) int {
		x, _ := t.Mark.Parse(a.name)
		y, _ := t.Mark.Parse(b.name)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.name, b.name))
	})
}

// checkNamed refuses a row that belongs to no series, as under a merged cell of a spreadsheet.
func (t *table) checkNamed() error {
	if len(t.groups) != 1 {
		return nil
	}
	for _, r := range t.rows {
		if r.Cells[t.groups[0]] == "" {
			return t.ErrorAt(r.Line, t.Names[t.groups[0]], errors.New("is empty, so the row belongs to no series; fill it in"))
		}
	}
	return nil
}
