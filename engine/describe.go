package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// NewNet makes a model's net with its initial weights, and trains nothing. It can predict, be saved,
// and be trained by a loop of your own on [Net.Store]. The set gives the types of the fields and the
// schema, and one item is enough. Of the options only Seed and Pretrained count, and no phase is needed.
func NewNet(d *device.Device, model Model, set *data.Set, opts Options) (*Net, error) {
	items, err := datasetOf(set)
	if err != nil {
		return nil, err
	}
	if len(model.Phases) == 0 {
		model.Phases = []Phase{{}}
	}
	model, err = model.complete(items.count)
	if err != nil {
		return nil, err
	}
	n := &Net{store: NewStore(d, opts.Seed)}
	err = n.describe(context.Background(), model, items)
	if err == nil {
		_, err = opts.Pretrained.load(n, model)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// describe traces a model, which creates its variables, and fills in the header.
func (n *Net) describe(ctx context.Context, m Model, items *dataset) error {
	n.programs.close()
	h := &n.header
	*h = header{
		Format: modelfile.Format, Name: m.Name, Settings: m.Settings, Schema: items.set.Schema, Metrics: m.Metrics,
		Batch: m.Phases[len(m.Phases)-1].Batch, Functions: map[string]*modelfile.Function{}, Kept: slices.Clone(m.Keep),
		Steps: h.Steps, Findings: h.Findings, Interval: h.Interval,
	}
	if h.Schema.Kind == "" {
		h.Schema.Kind = data.Arrays
		h.Schema.Shape = items.input().Shape
	}
	predict, err := n.traceOnItems(modelfile.Predict, m.Phases, items.inputs(), func(inputs, _ Value) Fields {
		return m.Predict(inputs).outputs()
	})
	if err != nil {
		return fmt.Errorf("the model's Predict: %w", err)
	}
	_, err = n.traceOnItems(modelfile.Measure, m.Phases, items, func(inputs, targets Value) Fields {
		return m.measure(objective{items: items}, inputs, targets)
	})
	if err != nil {
		return fmt.Errorf("the model's Measure: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Functions)) {
		if err := n.Define(name, m.Functions[name]); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(n.variables(), h.Kept) {
		if strings.HasPrefix(name, ownPrefix) {
			return fault.Inputf("the variable %q needs another name: those that start with %q are the engine's", name, ownPrefix)
		}
	}
	n.countParameters()
	if err := h.describeTask(m, items, predict); err != nil {
		return err
	}
	return h.describeMetrics(ctx, m, items)
}

// maxPredictedElements bounds each array of a batch that is predicted or measured, at 1 GiB.
const maxPredictedElements = 1 << 28

// traceOnItems adds a function of a batch to the header, and refuses it unless it treats each item alone.
func (n *Net) traceOnItems(name string, phases []Phase, items *dataset, body func(inputs, targets Value) Fields) (trace, error) {
	t := tracer{store: n.store, ports: items.ports()}
	for _, p := range phases {
		count, batch := p.sizes(items.count)
		t.batches = append(t.batches, batch, max(1, count%batch))
	}
	t.body = func(g *Graph, values Fields) Fields {
		outputs := body(g.separate(t.ports, values))
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			if shape := outputs[name].shape(); len(shape) == 0 || shape[0] != g.batch {
				g.fail(errNoRows(name, g.batch, outputs[name].String()))
			}
		}
		return outputs
	}
	traced, err := t.trace()
	if err != nil {
		return traced, err
	}
	n.header.Functions[name] = traced.Function
	n.header.Batch = min(n.header.Batch, traced.largestBatch(maxPredictedElements))
	return traced, traced.checkMixing(n.store, items)
}

// describeTask takes the model's task, or works it out, and checks it against the targets.
func (h *header) describeTask(m Model, items *dataset, predict trace) error {
	var output ir.Shape
	if name := h.mainOutput(); name != "" {
		output = predict.smaller.shapes[predict.Outputs[name]]
	}
	target := items.target()
	task := cmp.Or(m.Task, h.usualTask(m, target, output))
	h.Task = string(task)
	switch {
	case !slices.Contains([]Task{Classify, Regress, Transduce, Recommend, Embed}, task):
		return fault.Inputf("there is no task %q", task)
	case task != Classify && task != Regress:
		return nil
	case target == nil || output == nil:
		return fault.Inputf("the task %q needs one target, and an output for it", task)
	case (task == Classify) != (target.DType == "int32"):
		return fault.Inputf("the task %q does not fit targets of %v: classes are int32, and numbers are not", task, target)
	case task == Regress:
		return nil
	}
	scores := output[len(output)-1]
	h.Schema.Classes = slices.Clip(h.Schema.Classes)
	for len(h.Schema.Classes) < scores {
		h.Schema.Classes = append(h.Schema.Classes, strconv.Itoa(len(h.Schema.Classes)))
	}
	err := target.checkClasses(scores, false)
	if err != nil && m.Measure == nil {
		return fmt.Errorf("%w: Predict must score each class, unless the model has a Measure of its own", err)
	}
	return err
}

func (h *header) usualTask(m Model, target *column, output ir.Shape) Task {
	switch {
	case h.Schema.Kind == data.Pairs:
		return Transduce
	case h.Schema.Kind == data.Ratings:
		return Recommend
	case target == nil || output == nil || !h.needsTargets():
		return Embed
	// With measures of its own, a model predicts its targets only if it has their shape.
	case m.Measure != nil && output[len(output)-1] != cmp.Or(len(h.Schema.Classes), target.width()):
		return Embed
	case target.DType == "int32":
		return Classify
	}
	return Regress
}

// describeMetrics records what it takes to finish and judge the traced measures.
func (h *header) describeMetrics(ctx context.Context, m Model, items *dataset) (err error) {
	if err := m.Metrics.Check(); err != nil {
		return fault.Inputf("%w", err)
	}
	if m.Measure == nil && len(items.targets().columns) > 1 {
		h.Metrics = metricsOfFields(items.targets(), m.Metrics)
	}
	h.Baseline, err = h.fitBaseline(ctx, items)
	if err != nil {
		return err
	}
	h.Baseline.Name = m.Baseline
	h.ClassWeights, err = h.normalWeights(m.ClassWeights)
	if err != nil {
		return err
	}
	return h.checkMonitor(m.Phases[len(m.Phases)-1].Monitor)
}
