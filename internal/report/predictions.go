package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/scores"
)

// The most items that a page's predictions cover.
const (
	itemsWhileRunning = 2000
	itemsWhenFinished = 10_000
	// decodingCost is how many other predictions take as long as writing out a sequence.
	decodingCost = 10
)

// A sample is the items of a set that a page shows.
type sample struct {
	*data.Set
	rows    []int32
	caption string
}

// sample keeps the test data for the end, and takes evenly spaced rows of a large set, or the last of a series.
func (r Run) sample() sample {
	sets := r.sets()
	limit := itemsWhenFinished
	if r.State != Finished {
		sets = slices.DeleteFunc(sets, func(s namedSet) bool { return s.name == "test" })
		limit = itemsWhileRunning
	}
	set := sets[0]
	if r.Model.Task == modelfile.Transduce {
		limit /= decodingCost
	}
	s := sample{Set: set.Set, rows: evenlySpaced(limit, set.Len())}
	s.caption = fmt.Sprintf("%s %s items", Count(len(s.rows)), set.name)
	switch {
	case len(s.rows) == set.Len():
	case set.Kind == data.Series:
		for i := range s.rows {
			s.rows[i] = int32(set.Len() - len(s.rows) + i)
		}
		s.caption = "the last " + s.caption
	default:
		s.caption = "a sample of " + s.caption
	}
	return s
}

func evenlySpaced(limit, total int) []int32 {
	rows := make([]int32, min(limit, total))
	for i := range rows {
		rows[i] = int32(i * total / len(rows))
	}
	return rows
}

// A predicted is an item with what the model makes of it.
type predicted struct {
	row                   int32
	input, target, output []float32
}

// eachPrediction reads a batch at a time, since the set may not fit in memory. It must have one target field.
// Inputs are given only for sequences, whose examples are spelt out.
func (r Run) eachPrediction(ctx context.Context, s sample, observe func(predicted) error) error {
	target, _ := s.TargetField()
	for rows := range slices.Chunk(s.rows, r.Model.Batch) {
		fields, err := s.Read(ctx, rows)
		if err != nil {
			return err
		}
		targets := numbersOf(fields[target.Name])
		delete(fields, target.Name)
		outputs, err := r.Net.Outputs(ctx, fields)
		if err != nil {
			return err
		}
		var inputs []float32
		if r.Model.Task == modelfile.Transduce {
			inputs = numbersOf(fields[s.Fields()[0].Name])
		}
		for i, row := range rows {
			own := func(all []float32) []float32 { return all[i*len(all)/len(rows) : (i+1)*len(all)/len(rows)] }
			if err := observe(predicted{row, own(inputs), own(targets), own(outputs)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// numbersOf gives bytes as numbers in [0,1], as a model sees them.
func numbersOf(array *tensor.Dense) []float32 {
	switch array.Dtype() {
	case tensor.Int32:
		return converted[float32](array.Int32s())
	case tensor.Uint8:
		numbers := converted[float32](array.Uint8s())
		for i := range numbers {
			numbers[i] /= 255
		}
		return numbers
	}
	return array.Float32s()
}

func converted[To, From uint8 | int32 | float32](values []From) []To {
	result := make([]To, len(values))
	for i, v := range values {
		result[i] = To(v)
	}
	return result
}

// targetWidth is how many numbers an item's only target has, or 0 if there is not just one.
func targetWidth(set *data.Set) int {
	target, ok := set.TargetField()
	if !ok {
		return 0
	}
	return widthOf(target)
}

func widthOf(field data.Field) int {
	width := 1
	for _, length := range field.Shape {
		width *= length
	}
	return width
}

// classifiesItems is false of a text or a segmentation, whose class at every position makes no useful picture.
func (r Run) classifiesItems(set *data.Set) bool {
	return r.Model.Task == modelfile.Classify && targetWidth(set) == 1
}

func (r Run) addClassification(ctx context.Context, page *Page) error {
	s := r.sample()
	if !r.classifiesItems(s.Set) {
		return nil
	}
	c := &Classification{Items: s.caption, Classes: r.Model.Schema.Classes}
	err := r.eachPrediction(ctx, s, func(p predicted) error { return c.Add(p.row, int(p.target[0]), p.output) })
	if err != nil {
		return err
	}
	figures, err := c.Figures(shower(ctx, s.Set))
	if err == nil {
		page.Figures = append(page.Figures, figures...)
	}
	return err
}

func (r Run) addRegression(ctx context.Context, page *Page) error {
	s := r.sample()
	width := targetWidth(s.Set)
	if r.Model.Task != modelfile.Regress || width == 0 {
		return nil
	}
	regression := &Regression{Items: s.caption, Targets: targetNames(cmp.Or(s.Target, "target"), width), Decode: r.Model.Schema.TargetScales.Decode}
	err := r.eachPrediction(ctx, s, func(p predicted) error { return regression.Add(p.row, p.target, p.output) })
	if err != nil {
		return err
	}
	if s.Kind == data.Series {
		if err := r.addForecasts(ctx, s, page); err != nil {
			return err
		}
	}
	figures, err := regression.Figures(shower(ctx, s.Set))
	if err == nil {
		page.Figures = append(page.Figures, figures...)
	}
	return err
}

func targetNames(name string, count int) (names []string) {
	if count == 1 {
		return []string{name}
	}
	for i := range count {
		names = append(names, fmt.Sprint(name, " ", i+1))
	}
	return names
}

func (r Run) addForecasts(ctx context.Context, s sample, page *Page) error {
	fields, err := s.Read(ctx, s.rows)
	if err != nil {
		return err
	}
	forecasts, err := r.Net.Forecasts(&data.Set{Schema: s.Schema, Inputs: fields[modelfile.Inputs]})
	if err != nil {
		return err
	}
	targets := numbersOf(fields[modelfile.Targets])
	drawn := Forecasts{Items: s.caption, Target: cmp.Or(s.Target, "target"), Level: r.IntervalLevel}
	for i, f := range forecasts {
		item := int(s.rows[i])
		f.Times = s.TimesOf(item)
		f.Truths = s.TargetScales.Decode(targets[i*len(f.Values):][:len(f.Values)])
		drawn.Add(s.SeriesOf(item), f)
	}
	page.Figures = append(page.Figures, drawn.Figure())
	return nil
}

// addBoundary draws what a classifier of two features makes of the whole plane.
func (r Run) addBoundary(ctx context.Context, page *Page) error {
	fields := r.Training.Fields()
	input := fields[0]
	if !r.classifiesItems(r.Training) || len(fields) != 2 || input.DType != "float32" || !slices.Equal(input.Shape, []int{2}) {
		return nil
	}
	items, err := r.Training.Read(ctx, evenlySpaced(itemsWhenFinished, r.Training.Len()))
	if err != nil {
		return err
	}
	plane := NewPlane(items[input.Name].Float32s(), items[fields[1].Name].Int32s())
	grid := plane.Grid()
	points := len(grid) / 2
	outputs, err := r.Net.Outputs(ctx, data.Fields{input.Name: tensor.New(tensor.WithShape(points, 2), tensor.WithBacking(grid))})
	if err != nil {
		return err
	}
	var classes []int
	for row := range slices.Chunk(outputs, len(outputs)/points) {
		classes = append(classes, scores.Best(row))
	}
	page.Figures = append(page.Figures, plane.Figure(classes))
	return nil
}
