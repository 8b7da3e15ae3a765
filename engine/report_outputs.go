package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/report"
)

// The most items that a page's predictions cover.
const (
	itemsWhileRunning = 2000
	itemsWhenFinished = 10_000
	// decodingCost is how many other predictions take as long as writing out a sequence.
	decodingCost = 10
)

func (t *trainer) inLastPhase() bool { return t.Phase >= len(t.model.Phases)-1 }

// addPredictions compares the model's predictions with the targets.
func (t *trainer) addPredictions(ctx context.Context, page *report.Page) error {
	info := t.net.Info()
	// A text has a class at every position, which makes no useful picture.
	classifies := info.Classifier && t.data.target().isOneClass()
	if !classifies && info.Task != Regress || !t.inLastPhase() {
		return nil
	}
	set, rows, caption := t.itemsToShow(page.State)
	items, err := t.net.measurable(set)
	if err != nil || items.target() == nil || items.target().bytes == nil {
		return err
	}
	var observe observer
	var draw func(report.Show) ([]report.Figure, error)
	if classifies {
		classes := items.target().classes()
		c := &report.Classification{Items: caption, Classes: info.Schema.Classes}
		observe, draw = func(row int32, output []float32) error { return c.Add(row, int(classes[row]), output) }, c.Figures
	} else {
		targets := items.target().numbers()
		name := cmp.Or(set.Target, "target")
		r := &report.Regression{Items: caption, Targets: targetNames(name, len(targets)/set.Len()), Decode: info.Schema.TargetScales.Decode}
		observe, draw = func(row int32, output []float32) error { return r.Add(row, targets[int(row)*len(output):], output) }, r.Figures
		if set.Kind == data.Series {
			draw = func(show report.Show) ([]report.Figure, error) {
				forecast, forecastErr := t.net.forecastFigure(ctx, set, targets, rows, caption)
				figures, err := r.Figures(show)
				return slices.Insert(figures, 0, forecast), cmp.Or(forecastErr, err)
			}
		}
	}
	if err := t.net.predictRows(ctx, set, rows, observe); err != nil {
		return err
	}
	figures, err := draw(func(rows []int32) ([]report.Picture, error) { return showItems(ctx, set, rows) })
	if err == nil {
		page.Figures = append(page.Figures, figures...)
	}
	return err
}

// itemsToShow keeps the test data for the end, and takes evenly spaced rows of a
// large set, or the last of a series.
func (t *trainer) itemsToShow(stage stage) (set *data.Set, rows []int32, caption string) {
	sets, limit := t.sets(), itemsWhenFinished
	if stage != finished {
		sets, limit = slices.DeleteFunc(sets, func(s namedSet) bool { return s.name == "test" }), itemsWhileRunning
	}
	if set = sets[0].Set; set.Kind == data.Pairs {
		limit /= decodingCost
	}
	rows = evenlySpaced(min(set.Len(), limit), set.Len())
	caption = fmt.Sprintf("%s %s items", report.Count(len(rows)), sets[0].name)
	switch {
	case len(rows) == set.Len():
		return set, rows, caption
	case set.Kind == data.Series:
		return set, ascending(set.Len()-len(rows), set.Len()), "the last " + caption
	}
	return set, rows, "a sample of " + caption
}

type observer func(row int32, output []float32) error

// predictRows reads a batch at a time, since the set may not fit in memory.
func (n *Net) predictRows(ctx context.Context, set *data.Set, rows []int32, observe observer) error {
	items, err := datasetOf(set)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(rows, n.header.Batch) {
		batch, err := items.inputs().pick(ctx, some)
		if err != nil {
			return err
		}
		err = n.overBatches(ctx, n.header.predict(), []string{n.header.mainOutput()}, batch, func(_ *dataset, result *column) error {
			outputs, width := result.numbers(), result.width()
			for i, row := range some {
				if err := observe(row, outputs[i*width:][:width]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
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

func (t *trainer) addIllustration(_ context.Context, page *report.Page) error {
	if t.model.Illustrate == nil {
		return nil
	}
	drawn, err := t.model.Illustrate(t.net)
	if err != nil {
		return fmt.Errorf("illustrating: %w", err)
	}
	figure := report.Figure{Title: drawn.Title, Caption: drawn.Caption, Text: drawn.Text}
	if drawn.Images != nil {
		images, err := columnOf("images", drawn.Images)
		if err != nil {
			return err
		}
		if images.DType != "float32" || len(images.Shape) != 3 {
			return fmt.Errorf("each image is %v, and must be float32[H W C]", images)
		}
		figure.Pictures = report.Pictures(backend.Cast[float32](images.bytes), images.Shape, 1)
	}
	page.Figures = append(page.Figures, figure)
	return nil
}
