package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// points are a series as numbers.
type points struct {
	*series
	chronicle *chronicle
	features  []float32 // standardised, a row for each step
	targets   []float32 // NaN where one is missing
}

// encode turns each series into numbers, and frees the rows.
func (t *table) encode(schema codec.Schema) ([]*points, error) {
	all := make([]*points, len(t.series))
	steps := 0
	for i, s := range t.series {
		c := &chronicle{s.name, t.timeline, make([]moment, len(s.rows))}
		for step, r := range s.rows {
			c.moments[step] = r.moment
		}
		all[i] = &points{s, c, make([]float32, len(s.rows)*schema.Shape[1]), make([]float32, len(s.rows))}
		steps += len(s.rows)
	}
	for feature, c := range codec.Used(schema.Columns) {
		column, err := t.Find(c.Name)
		if feature == 0 {
			column = t.target
		} else if err != nil {
			return nil, fault.Inputf("%s: %w", t.Name, err)
		}
		c.Lenient = c.Lenient || t.asked[column] == codec.AsNumber
		missing := 0
		for _, p := range all {
			count, err := t.encodeColumn(p, schema, c, column, feature)
			if err != nil {
				return nil, err
			}
			missing += count
		}
		if missing > 0 {
			t.opts.Logf("%s: column %q: missing values repeat the one before, and are never targets (%d of %d)", t.Name, c.Name, missing, steps)
		}
	}
	// The cells take more memory than all else but the windows, and are done with.
	t.rows = nil
	for _, s := range t.series {
		s.rows = nil
	}
	return all, nil
}

// encodeColumn gives a missing value the one before it, which is all that a forecast could know.
func (t *table) encodeColumn(p *points, schema codec.Schema, c codec.Column, column, feature int) (missing int, err error) {
	var last [1]float32
	for i, r := range p.rows {
		cell := r.Cells[column]
		if err := c.EncodeNumber(last[:], cell, t.Mark); err != nil {
			return 0, t.opts.BadCell(t.Table, r.Line, c.Name, err)
		}
		p.features[i*schema.Shape[1]+feature] = last[0]
		x, isKnown := t.Mark.Parse(cell)
		if !isKnown {
			x = math.NaN()
			missing++
		}
		if feature > 0 {
			continue
		}
		target, fits := schema.TargetScales.Encode(0, x)
		if isKnown && !fits {
			return 0, t.opts.BadCell(t.Table, r.Line, c.Name, fmt.Errorf("%s is too far from the training values for float32", cell))
		}
		p.targets[i] = target
	}
	return missing, nil
}

// A window is an item, as a position in its series.
type window struct {
	*points
	end int // the step of its first target
	// progress is the share of its series' items that it ends.
	progress float64
}

// windows finds each run of known targets within the steps [from, to) that has a whole window before it.
func (p *points) windows(schema codec.Schema, from, to int) (windows []window) {
	windows = make([]window, 0, to-from)
	isMissing := func(x float32) bool { return math.IsNaN(float64(x)) }
	for end := max(from, schema.Shape[0]); end <= to-schema.TargetLength; end++ {
		if !slices.ContainsFunc(p.targets[end:][:schema.TargetLength], isMissing) {
			windows = append(windows, window{points: p, end: end})
		}
	}
	for i := range windows {
		windows[i].progress = float64(i+1) / float64(len(windows))
	}
	return windows
}

// parts holds out a span of each series as the test part, and trains on what precedes it.
func (t *table) parts(schema codec.Schema) (train, test *codec.Set, err error) {
	all, err := t.encode(schema)
	if err != nil {
		return nil, nil, err
	}
	train, err = t.part(schema, all, func(s *series) (from, to int) { return 0, s.testFrom })
	if err != nil || !t.opts.Holdout.On {
		return train, nil, err
	}
	test, err = t.part(schema, all, func(s *series) (from, to int) { return s.testFrom, s.testTo })
	return train, test, err
}

// part makes the items whose targets lie in a span of each series. The series take
// turns by their length, so that any end of the set is the same share of each.
func (t *table) part(schema codec.Schema, all []*points, span func(*series) (from, to int)) (*codec.Set, error) {
	var windows []window
	var short []string
	for _, p := range all {
		from, to := span(p.series)
		own := p.windows(schema, from, to)
		if len(own) == 0 {
			short = append(short, p.name)
		}
		windows = append(windows, own...)
	}
	length := schema.Shape[0]
	horizon := schema.TargetLength
	if len(windows) == 0 {
		longest := slices.MaxFunc(all, func(a, b *points) int { return cmp.Compare(len(a.targets), len(b.targets)) })
		from, to := span(longest.series)
		return nil, fault.Inputf("%s: the series is too short: steps %d to %d of its %d hold no %d known values in a row "+
			"with a window of %d before them; give more, or train with a smaller %s or %s",
			t.Name, from+1, to, len(longest.targets), horizon, length, t.opts.OptionSet("Window", "N"), t.opts.OptionSet("Horizon", "N"))
	}
	if len(short) > 0 {
		t.opts.Logf("%s: too short for a window of %d, and so left out of a part: %s", t.Name, length, notice.Brief(short))
	}
	if err := t.opts.CheckSize(t.Name, len(windows), length*schema.Shape[1]+horizon); err != nil {
		return nil, err
	}
	slices.SortStableFunc(windows, func(a, b window) int { return cmp.Compare(a.progress, b.progress) })
	set := inputsOf(schema, windows)
	targets := make([]float32, 0, len(windows)*horizon)
	for _, w := range windows {
		targets = append(targets, w.targets[w.end:][:horizon]...)
	}
	set.Targets = codec.Dense(targets, len(windows), []int{horizon})
	return set, nil
}

func inputsOf(schema codec.Schema, windows []window) *codec.Set {
	length := schema.Shape[0]
	width := schema.Shape[1]
	inputs := make([]float32, 0, len(windows)*length*width)
	ends := make(origins, len(windows))
	for i, w := range windows {
		inputs = append(inputs, w.features[(w.end-length)*width:w.end*width]...)
		ends[i] = origin{w.chronicle, w.end}
	}
	return &codec.Set{Schema: schema.Clone(), Inputs: codec.Dense(inputs, len(windows), schema.Shape), Annotations: ends}
}

// LastWindows makes an item for each series in a file, which forecasts what follows it.
func LastWindows(ctx context.Context, f files.File, schema codec.Schema, opts codec.Options) (*codec.Set, error) {
	t, err := openToApply(ctx, f, schema, opts)
	if err != nil {
		return nil, err
	}
	all, err := t.encode(schema)
	if err != nil {
		return nil, err
	}
	var windows []window
	var short []string
	longest := 0
	for _, p := range all {
		longest = max(longest, len(p.targets))
		if len(p.targets) < schema.Shape[0] {
			short = append(short, p.name)
			continue
		}
		windows = append(windows, window{points: p, end: len(p.targets)})
	}
	if len(windows) == 0 {
		return nil, fault.Inputf("%s: the series has %d steps, and the model looks back over %d", f.Name, longest, schema.Shape[0])
	}
	if len(short) > 0 {
		opts.Logf("%s: shorter than the model's window of %d, and so not forecast: %s", f.Name, schema.Shape[0], notice.Brief(short))
	}
	return inputsOf(schema, windows), nil
}

// LastValues repeats the end of each window for each of its targets.
func LastValues(set *codec.Set) (values []float32) {
	width := set.Shape[1]
	for window := range slices.Chunk(set.Inputs.Float32s(), set.Shape[0]*width) {
		last, _ := set.TargetScales.Encode(0, set.Columns[0].Scale.Undo(window[len(window)-width]))
		values = append(values, slices.Repeat([]float32{last}, set.TargetLength)...)
	}
	return values
}
