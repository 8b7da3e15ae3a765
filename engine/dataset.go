package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// A dataset is a checked set, or a batch of one, as a column for each field.
type dataset struct {
	set     *data.Set // nil if every column is held
	columns []*column // the inputs come first
	count   int
	// rows, if set, are the only items of a streamed set that count.
	rows []int32
}

func datasetOf(set *data.Set) (*dataset, error) {
	if set == nil {
		return nil, fault.Inputf("there is no data")
	}
	if set.Len() == 0 {
		return nil, fault.Inputf("there are no inputs")
	}
	d := &dataset{set: set, count: set.Len()}
	held := set.Held()
	for _, field := range set.Fields() {
		c := &column{Field: field, count: d.count}
		if held[field.Name] != nil {
			loaded, err := columnOf(field.Name, held[field.Name])
			if err != nil {
				return nil, err
			}
			c.DType, c.Shape, c.count, c.bytes = loaded.DType, loaded.Shape, loaded.count, loaded.bytes
		}
		switch {
		case c.count != d.count:
			return nil, fault.Inputf("there are %d inputs and %d %s", d.count, c.count, c.Name)
		case c.Name == modelfile.Targets && c.DType == "uint8":
			return nil, fault.Inputf("the targets are uint8, and must be int32 classes or float32")
		}
		d.columns = append(d.columns, c)
	}
	if target := d.target(); target != nil && target.DType == "int32" && len(set.Classes) > 0 {
		return d, target.checkClasses(len(set.Classes), d.isPadded())
	}
	return d, nil
}

// isPadded reports whether targets of -1 stand for nothing.
func (d *dataset) isPadded() bool { return d.set != nil && d.set.Kind == data.Pairs }

// keep is the dataset with only some of its columns.
func (d *dataset) keep(wanted func(*column) bool) *dataset {
	kept := *d
	kept.columns = slices.DeleteFunc(slices.Clone(d.columns), func(c *column) bool { return !wanted(c) })
	return &kept
}

func (d *dataset) inputs() *dataset  { return d.keep(func(c *column) bool { return !c.Target }) }
func (d *dataset) targets() *dataset { return d.keep(func(c *column) bool { return c.Target }) }

// input is the first input.
func (d *dataset) input() *column { return d.columns[0] }

// target is nil unless there is exactly one.
func (d *dataset) target() *column {
	if targets := d.targets().columns; len(targets) == 1 {
		return targets[0]
	}
	return nil
}

func (d *dataset) isLabelled() bool { return len(d.targets().columns) > 0 }

func (d *dataset) isHeld() bool {
	return !slices.ContainsFunc(d.columns, func(c *column) bool { return c.bytes == nil })
}

func (d *dataset) ports() (ports []modelfile.Port) {
	for _, c := range d.columns {
		ports = append(ports, c.port())
	}
	return ports
}

// String gives the type of an item.
func (d *dataset) String() string { return describeItem(d.ports()) }

func describeItem(ports []modelfile.Port) string {
	var fields []string
	for _, p := range ports {
		text := fmt.Sprintf("%s%v", p.DType, p.Shape[1:])
		if p.Name != modelfile.Inputs && p.Name != modelfile.Targets {
			text = p.Name + " " + text
		}
		fields = append(fields, text)
	}
	return strings.Join(fields, ", ")
}

// slice gives the items [from, to), held.
func (d *dataset) slice(ctx context.Context, from, to int) (*dataset, error) {
	if d.rows != nil {
		return d.pick(ctx, d.rows[from:to])
	}
	if !d.isHeld() {
		return d.pick(ctx, ascending(from, to))
	}
	part := &dataset{count: to - from}
	for _, c := range d.columns {
		size := c.itemBytes()
		part.columns = append(part.columns, &column{Field: c.Field, count: to - from, bytes: c.bytes[from*size : to*size]})
	}
	return part, nil
}

// pick gives some items, held. It is safe for concurrent use.
func (d *dataset) pick(ctx context.Context, rows []int32) (*dataset, error) {
	var streamed data.Fields
	if !d.isHeld() {
		var err error
		streamed, err = d.set.Read(ctx, rows)
		if err != nil {
			return nil, err
		}
	}
	part := &dataset{count: len(rows)}
	for _, c := range d.columns {
		picked, err := c.pick(rows, streamed[c.Name])
		if err != nil {
			return nil, err
		}
		part.columns = append(part.columns, picked)
	}
	return part, nil
}

// chunkBytes bounds the memory that a pass over a streamed set takes.
const chunkBytes = 8 << 20

// scan visits all items in order, some at a time.
func (d *dataset) scan(ctx context.Context, visit func(part *dataset) error) error {
	chunk := d.count
	if !d.isHeld() {
		// A read makes every field, whichever are wanted.
		itemBytes := 0
		for _, field := range d.set.Fields() {
			itemBytes += (&column{Field: field}).itemBytes()
		}
		chunk = 1 + chunkBytes/itemBytes
	}
	for from := 0; from < d.count; from += chunk {
		part, err := d.slice(ctx, from, min(from+chunk, d.count))
		if err == nil {
			err = visit(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanColumn is scan for one column.
func (d *dataset) scanColumn(ctx context.Context, c *column, visit func(part *column) error) error {
	only := d.keep(func(other *column) bool { return other == c })
	return only.scan(ctx, func(part *dataset) error { return visit(part.columns[0]) })
}

func ascending(from, to int) []int32 {
	numbers := make([]int32, to-from)
	for i := range numbers {
		numbers[i] = int32(from + i)
	}
	return numbers
}

func notFinite(v float32) bool { return math.IsNaN(float64(v - v)) }
