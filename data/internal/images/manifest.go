package images

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// maxTables is how many tables one folder may hold. More are annotations, one for each image.
const maxTables = 16

var fileColumnName = regexp.MustCompile(`(?i)file|image|img|path`)

// A manifest is a table that names image files.
type manifest struct {
	*sniff.Table
	file files.File
	// input is the column of file names, and split that of parts, or -1.
	input, split int
	// targets are the columns that may hold one.
	targets []string
}

// tablesIn lists the files that may be manifests. A sample submission has the form of one, and false labels.
func tablesIn(dir files.Folder) []files.File {
	counts := map[string]int{}
	tables := dir.Filter(func(f files.File) bool {
		isTable := sniff.HasTableName(f) || f.HasExtension(".txt")
		return isTable && !strings.Contains(strings.ToLower(f.Base()), "submission")
	})
	group := func(f files.File) string { return filepath.Join(filepath.Dir(f.Name), filepath.Ext(f.Name)) }
	for _, f := range tables.Files {
		counts[group(f)]++
	}
	return tables.Filter(func(f files.File) bool { return counts[group(f)] <= maxTables }).Files
}

func hasImageExtension(cell string) bool {
	_, extension := splitExtension(cell)
	return extension != ""
}

// isManifest reports whether a file starts as a table that has the name of an image file.
func isManifest(f files.File, opts codec.Options) bool {
	return slices.ContainsFunc(sniff.TakeSample(f, opts.Options).Rows, func(r sniff.Row) bool {
		return r.Width() > 1 && slices.ContainsFunc(r.Cells, hasImageExtension)
	})
}

// likelyColumns lists the columns whose first cells seem to name images, so that another table costs no full pass.
func (x index) likelyColumns(rows []sniff.Row) (columns []int) {
	width, _ := sniff.Commonest(rows, sniff.Row.Length)
	for column := range width {
		named := map[int]bool{}
		hasExtension := false
		for _, r := range rows {
			if column >= len(r.Cells) {
				continue
			}
			hasExtension = hasExtension || hasImageExtension(r.Cells[column])
			if found, _ := x.candidates(r.Cells[column]); len(found) > 0 {
				named[found[0]] = true
			}
		}
		if hasExtension || 2*len(named) >= min(len(rows), len(x.Files)) {
			columns = append(columns, column)
		}
	}
	return columns
}

// openManifest returns nil for a file that names few of the images. trained holds the
// columns that were asked for, or that a model was trained by.
func (x index) openManifest(ctx context.Context, f files.File, trained codec.Schema, opts codec.Options) (*manifest, error) {
	sample := sniff.TakeSample(f, opts.Options)
	likely := x.likelyColumns(sample.Rows)
	isAsked := opts.Labels != ""
	if len(likely) == 0 && !isAsked {
		if sample.Err != nil && sniff.HasTableName(f) {
			opts.Logf("%v; the file is passed over", sample.Err)
		}
		return nil, nil
	}
	t, err := x.openTable(f, trained, opts)
	if err != nil {
		return nil, err
	}
	m := &manifest{Table: t, file: f, input: -1, split: -1}
	columns := make([]columnSurvey, len(t.Names))
	for i := range columns {
		if isAsked || slices.Contains(likely, i) {
			columns[i].named = map[int]bool{}
		}
	}
	err = t.Scan(ctx, func(r sniff.Row) {
		for i, cell := range r.Cells {
			columns[i].add(cell, x)
		}
	})
	if err != nil {
		return nil, err
	}
	m.assignColumns(columns, trained.Input, min(t.Rows, len(x.Files)), isAsked)
	switch {
	case m.input >= 0:
		return m, nil
	case isAsked:
		return nil, fault.Inputf("%s: no column names any image in %s, such as %s; give the folder that holds the images as the source",
			f.Name, x.Name, x.Files[0].Base())
	}
	return nil, nil
}

// openTable knows that a row which names an image is no header, though it may be all words.
func (x index) openTable(f files.File, trained codec.Schema, opts codec.Options) (*sniff.Table, error) {
	hints := sniff.Hints{Target: trained.Target, Dialect: trained.Dialect}
	t, err := sniff.OpenTable(f, hints, opts.Options)
	if err != nil || opts.Header != 0 {
		return t, err
	}
	namesImage := func(cell string) bool {
		found, _ := x.candidates(cell)
		return len(found) > 0 || hasImageExtension(cell)
	}
	if !slices.ContainsFunc(t.Names, namesImage) {
		return t, nil
	}
	opts.Header = sniff.NoHeader
	return sniff.OpenTable(f, hints, opts.Options)
}

// A columnSurvey is what one pass learns of a column.
type columnSurvey struct {
	// named holds the images that the cells name, each by its first candidate. It is nil if they are not looked up.
	named        map[int]bool
	hasExtension bool
	hasNonPart   bool
}

func (c *columnSurvey) add(cell string, x index) {
	c.hasNonPart = c.hasNonPart || partNamed(cell) == ""
	if c.named == nil {
		return
	}
	if found, _ := x.candidates(cell); len(found) > 0 {
		c.named[found[0]] = true
		c.hasExtension = c.hasExtension || hasImageExtension(cell)
	}
}

// assignColumns gives each column its role. A column of file names could name so many images at most.
func (m *manifest) assignColumns(columns []columnSurvey, input string, most int, isAsked bool) {
	all := make([]int, len(columns))
	for i := range all {
		all[i] = i
	}
	inputs := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return 2*len(columns[i].named) <= most })
	if len(inputs) == 0 && isAsked {
		inputs = slices.DeleteFunc(all, func(i int) bool { return len(columns[i].named) == 0 })
	}
	// Where images are numbered, a count of the rows or a column of labels may name them by chance.
	inputs = keepBest(inputs, func(i int) int { return score(columns[i].hasExtension) })
	inputs = keepBest(inputs, func(i int) int { return score(fileColumnName.MatchString(m.Names[i])) })
	inputs = keepBest(inputs, func(i int) int { return score(!m.IsIndex(i)) })
	inputs = keepBest(inputs, func(i int) int { return score(sniff.IsIDName(m.Names[i])) })
	inputs = keepBest(inputs, func(i int) int { return len(columns[i].named) })
	if len(inputs) == 0 {
		return
	}
	m.input = inputs[0]
	if column, err := m.Named(input); err == nil {
		m.input = column
	}
	for i, name := range m.Names {
		switch {
		case i == m.input || columns[i].hasExtension:
		case !columns[i].hasNonPart && !labelColumnName.MatchString(name):
			m.split = i
		case labelColumnName.MatchString(name) || !m.IsIndex(i) && !sniff.IsIDName(name):
			m.targets = append(m.targets, name)
		}
	}
}
