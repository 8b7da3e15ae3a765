package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
)

// shower presents rows of a set as a person would know them. Of several input fields, the first image is drawn.
func shower(ctx context.Context, set *data.Set) Show {
	return func(rows []int32) ([]Picture, error) {
		fields, err := set.Read(ctx, rows)
		if err != nil {
			return nil, err
		}
		pictures := make([]Picture, len(rows))
		for _, field := range set.Fields() {
			if !field.Target && field.DType == "uint8" && len(field.Shape) == 3 {
				pictures = Pictures(fields[field.Name].Uint8s(), field.Shape, 255)
				break
			}
		}
		inputFields := slices.DeleteFunc(slices.Clone(set.Fields()), func(f data.Field) bool { return f.Target })
		inputs := fields[inputFields[0].Name]
		width := inputs.Size() / len(rows)
		for i, row := range rows {
			pictures[i].Name = fmt.Sprint(row + 1)
			switch {
			case len(inputFields) > 1:
				pictures[i].Lines = shortFields(inputFields, fields, i)
			case inputs.Dtype() == tensor.Float32:
				pictures[i].Lines = cellsOf(set.Columns, inputs.Float32s()[i*width:][:width])
			case inputs.Dtype() == tensor.Int32 && set.Kind == data.Lines:
				pictures[i].Lines = []Fact{{Name: cmp.Or(set.Input, "text"), Value: set.SpellInput(inputs.Int32s()[i*width:][:width])}}
			}
		}
		return pictures, nil
	}
}

const (
	maxCells        = 30
	maxFieldNumbers = 4
)

// shortFields spells out those of an item's fields that hold only a few numbers or classes.
func shortFields(fields []data.Field, batch data.Fields, item int) (facts []Fact) {
	for _, field := range fields {
		array := batch[field.Name]
		width := widthOf(field)
		if width > maxFieldNumbers || array.Dtype() == tensor.Uint8 {
			continue
		}
		var values []string
		for i := item * width; i < (item+1)*width; i++ {
			switch {
			case array.Dtype() == tensor.Float32:
				values = append(values, number(float64(array.Float32s()[i])))
			case uint(array.Int32s()[i]) < uint(len(field.Classes)):
				values = append(values, field.Classes[array.Int32s()[i]])
			default:
				values = append(values, fmt.Sprint(array.Int32s()[i]))
			}
		}
		facts = append(facts, Fact{Name: field.Name, Value: strings.Join(values, " ")})
	}
	return facts[:min(len(facts), maxCells)]
}

// cellsOf turns a row's features back into cells. There are none if a program has
// changed the number of features since the table was read.
func cellsOf(columns []data.Column, features []float32) (cells []Fact) {
	for _, column := range columns {
		width := column.Features()
		if width > len(features) {
			return nil
		}
		if width > 0 {
			cells = append(cells, Fact{Name: column.Name, Value: column.Cell(features[:width])})
		}
		features = features[width:]
	}
	if len(features) > 0 {
		return nil
	}
	return cells[:min(len(cells), maxCells)]
}
