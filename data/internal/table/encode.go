package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// encode reads the items by a schema. test is nil if none is held out.
func (t *table) encode(ctx context.Context, schema codec.Schema, held []bool) (train, test *codec.Set, e *rowEncoder, err error) {
	e, err = t.rowEncoder(schema)
	if err != nil {
		return nil, nil, nil, err
	}
	width := schema.Shape[0]
	if need := 4 * int64(len(held)) * int64(width); need > codec.MaxSetBytes {
		return nil, nil, nil, fault.Inputf("%s: %d rows of %d features take %.1f GiB, over the limit of %d GiB; leave columns out with %s",
			t.Name, len(held), width, float64(need)/(1<<30), codec.MaxSetBytes>>30, t.opts.ColumnAs("NAME", codec.AsIgnored))
	}
	tested := codec.CountTrue(held)
	trainPart := newPart(schema, len(held)-tested)
	testPart := newPart(schema, tested)
	classes := cells.NewClassIndex(schema.Classes, t.Mark)
	err = t.eachItem(ctx, held, func(r sniff.Row, _ int, isHeld bool) error {
		p := trainPart
		if isHeld {
			p = testPart
		}
		column, err := e.encode(p.features[p.filled*width:], r.Cells)
		switch {
		case err != nil && column.As == codec.AsNumber:
			return t.opts.BadCell(t.Table, r.Line, column.Name, err)
		case err != nil:
			return t.ErrorAt(r.Line, column.Name, err)
		}
		p.filled++
		if t.target < 0 {
			return nil
		}
		if err := p.addTarget(r.Cells[t.target], t.Mark, classes); err != nil {
			return t.ErrorAt(r.Line, schema.Target, err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, nil, err
	}
	return trainPart.set(), testPart.set(), e, nil
}

func (t *table) rowEncoder(schema codec.Schema) (*rowEncoder, error) {
	e, err := newRowEncoder(schema.Columns, t.Header)
	if err != nil {
		return nil, fault.Inputf("%s: %w", t.Name, err)
	}
	asked := t.opts.AskedColumns(t.Header)
	for i, index := range e.indices {
		e.columns[i].Lenient = e.columns[i].Lenient || asked[index] == codec.AsNumber
	}
	e.mark = t.Mark
	e.missing = t.MissingWords()
	return e, nil
}

// A part is a set that is being filled.
type part struct {
	schema            codec.Schema
	filled            int
	features, numbers []float32
	classes           []int32
}

func newPart(schema codec.Schema, items int) *part {
	return &part{schema: schema, features: make([]float32, items*schema.Shape[0])}
}

func (p *part) addTarget(cell string, mark cells.Mark, classes cells.ClassIndex) error {
	if len(p.schema.Classes) > 0 {
		class, err := classes.Find(cell)
		p.classes = append(p.classes, class)
		return err
	}
	x, ok := mark.Parse(cell)
	if !ok {
		return cells.NotANumber(cell)
	}
	target, ok := p.schema.TargetScales.Encode(0, x)
	if !ok {
		return fmt.Errorf("%s is too far from the training targets for float32", cell)
	}
	p.numbers = append(p.numbers, target)
	return nil
}

func (p *part) set() *codec.Set {
	if p.filled == 0 {
		return nil
	}
	set := &codec.Set{Schema: p.schema.Clone(), Inputs: codec.Dense(p.features, p.filled, p.schema.Shape)}
	if p.classes != nil {
		set.Targets = codec.Dense(slices.Clip(p.classes), p.filled, nil)
	} else if p.numbers != nil {
		set.Targets = codec.Dense(slices.Clip(p.numbers), p.filled, []int{1})
	}
	return set
}
