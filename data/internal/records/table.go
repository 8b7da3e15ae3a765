package records

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// maxNumberedColumns is the most numbers of a field for which columns such as name_1 are sought.
const maxNumberedColumns = 1 << 16

// numberColumns names a column for each number of a field: its own Columns, or name_1 and so on.
func numberColumns(f codec.Field) (names []string) {
	if len(f.Columns) > 0 {
		return f.Columns
	}
	if f.Len() == 1 || f.Len() > maxNumberedColumns {
		return []string{f.Name}
	}
	for i := range f.Len() {
		names = append(names, fmt.Sprintf("%s_%d", f.Name, i+1))
	}
	return names
}

// A cellReader fills one field from the rows of a table.
type cellReader struct {
	field codec.Field
	table *sniff.Table
	// columns are one for each number, or else one with them all or with an image's path.
	columns []int
	classes cells.ClassIndex
}

// findColumns prefers a column for each number to one with the field's own name.
func findColumns(t *sniff.Table, f codec.Field) ([]int, error) {
	names := numberColumns(f)
	if t.Count(names) < len(names) && t.Count([]string{f.Name}) > 0 || isImage(f) && t.Count(names) == 0 {
		names = []string{f.Name}
	}
	columns := make([]int, len(names))
	for i, name := range names {
		column, err := t.Find(name)
		if err != nil {
			return nil, fault.Inputf("%s: the field %q: %w", t.Name, f.Name, err)
		}
		columns[i] = column
	}
	return columns, nil
}

// openTable finds the header by the names that the fields' columns may have.
func openTable(f files.File, fields []codec.Field, opts codec.Options) (*sniff.Table, error) {
	hints := sniff.Hints{}
	for _, field := range fields {
		if isImage(field) && len(field.Columns) == 0 {
			hints.Columns = append(hints.Columns, field.Name)
		} else {
			hints.Columns = append(hints.Columns, numberColumns(field)...)
		}
	}
	hints.NameColumns = func(int) ([]string, error) {
		return nil, fmt.Errorf("has no header that names the model's columns (%s); add one", notice.Brief(hints.Columns))
	}
	return sniff.OpenTable(f, hints, opts.Options)
}

// addTable adds the rows of a CSV file, and names them.
func (w *writer) addTable(ctx context.Context, src files.Source, opts codec.Options) (names []string, err error) {
	t, err := openTable(src.File, w.fields, opts)
	if err != nil {
		return nil, err
	}
	readers := make([]cellReader, len(w.fields))
	for i, f := range w.fields {
		columns, err := findColumns(t, f)
		if err != nil {
			return nil, err
		}
		readers[i] = cellReader{field: f, table: t, columns: columns}
	}
	if err := t.Scan(ctx, func(sniff.Row) {}); err != nil {
		return nil, err
	}
	for i, f := range w.fields {
		readers[i].classes = cells.NewClassIndex(f.Classes, t.Mark)
	}
	index := -1
	err = t.EachRow(ctx, func(r sniff.Row) error {
		index++
		for i, reader := range readers {
			err := reader.read(w.next.contents[i], r)
			if broken, ok := errors.AsType[brokenImage](err); ok {
				return broken.skipOrFail(opts)
			}
			if err != nil {
				return err
			}
		}
		names = append(names, notice.ItemName(src.Name, index))
		return w.addNext()
	})
	return names, err
}

func (c cellReader) read(content []byte, r sniff.Row) error {
	if len(c.columns) < c.field.Len() && isImage(c.field) {
		return c.readImage(content, r)
	}
	for i, column := range c.columns {
		var err error
		if len(c.columns) == c.field.Len() {
			err = c.store(content, i, r.Cells[column], c.table.Mark)
		} else {
			err = c.storeList(content, r.Cells[column])
		}
		if err != nil {
			return c.table.ErrorAt(r.Line, c.table.Names[column], err)
		}
	}
	return nil
}

// store reads a class by its name, and anything else as a number.
func (c cellReader) store(content []byte, i int, cell string, mark cells.Mark) error {
	if len(c.field.Classes) > 0 {
		class, err := c.classes.Find(cell)
		if err != nil {
			return err
		}
		return codec.StoreNumber(c.field, content, i, float64(class))
	}
	x, isNumber := mark.Parse(cell)
	switch {
	case isNumber:
		return codec.StoreNumber(c.field, content, i, x)
	case c.table.MissingWords().Has(cell):
		return fmt.Errorf("the value is missing, and the field %q needs a number", c.field.Name)
	}
	return cells.NotANumber(cell)
}

// storeList reads a cell with all of a field's numbers, as Python prints a list or an array. They
// have decimal points, whatever the table's mark.
func (c cellReader) storeList(content []byte, cell string) error {
	isList := strings.HasPrefix(cell, "[")
	values := strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || isList && strings.ContainsRune("[],", r) })
	if len(values) != c.field.Len() {
		return fmt.Errorf("%.40q is not the field's %d numbers, with spaces between them or as [1, 2]", cell, c.field.Len())
	}
	for i, value := range values {
		if len(c.field.Classes) == 0 && strings.Contains(value, ",") {
			return fmt.Errorf("%.40q has a comma, and the numbers of a list have decimal points", value)
		}
		if err := c.store(content, i, value, cells.Point); err != nil {
			return err
		}
	}
	return nil
}

// readImage takes a relative path as from the table's folder.
func (c cellReader) readImage(content []byte, r sniff.Row) error {
	column := c.columns[0]
	if r.Cells[column] == "" {
		return brokenImage{c.table.Name, c.table.ErrorAt(r.Line, c.table.Names[column], errors.New("the image's path is missing"))}
	}
	path := filepath.FromSlash(strings.ReplaceAll(r.Cells[column], `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(c.table.Name), path)
	}
	pixels, err := images.EncodeFile(imageSchema(c.field), files.OnDisk(path))
	if err != nil {
		return brokenImage{path, c.table.ErrorAt(r.Line, c.table.Names[column], err)}
	}
	copy(content, pixels.Uint8s())
	return nil
}

// A brokenImage is the error of a row that the options may leave out.
type brokenImage struct {
	path string
	error
}

func (b brokenImage) skipOrFail(opts codec.Options) error {
	if opts.SkipBroken == nil {
		return fault.Inputf("%w; %s leaves such rows out", b.error, opts.Option("SkipBroken"))
	}
	opts.SkipBroken(b.path, b.error)
	return nil
}
