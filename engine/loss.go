package engine

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/engine/metric"
)

func (m Model) measure(o objective, inputs, targets Value) Fields {
	if m.Measure != nil {
		return m.Measure(inputs, targets)
	}
	if targets.node == nil {
		return nil
	}
	y := m.Predict(inputs)
	if !targets.isRecord() {
		return usualMeasures(o.outputFor(o.items.target().Name, y), targets)
	}
	measures := Fields{metric.Loss: o.jointLoss(y, targets)}
	for _, c := range o.items.targets().columns {
		for name, v := range usualMeasures(o.outputFor(c.Name, y), targets.Field(c.Name)) {
			measures[c.Name+"_"+name] = v
		}
	}
	return measures
}

func usualMeasures(y, targets Value) Fields {
	if targets.DType() == Float32 {
		return Fields{metric.SquaredError: residuals(y, targets).Square()}
	}
	return Fields{metric.Loss: CrossEntropy(y, targets), metric.Error: y.ArgMax().Equal(targets).oneMinus()}
}

// metricsOfFields adds the usual measures of several targets to a model's own table.
func metricsOfFields(targets *dataset, own metric.Table) metric.Table {
	table := metric.Table{metric.Loss: {}}
	for _, c := range targets.columns {
		if c.DType == "int32" {
			table[c.Name+"_"+metric.Loss] = metric.Metric{Unit: metric.Nats}
			table[c.Name+"_"+metric.Error] = metric.Metric{Unit: metric.Fraction}
		}
	}
	maps.Copy(table, own)
	return table
}

// residuals is y - targets, a row an item, without broadcasting one over the other.
func residuals(y, targets Value) Value {
	if y.shape().Len() != targets.shape().Len() {
		return y.Graph().Errorf("the predictions %v do not match the targets %v", y, targets)
	}
	return y.Reshape(y.Dim(0), -1).Sub(targets.Reshape(y.Dim(0), -1))
}

func (m Model) backpropagation() func(*Step) []Update {
	return func(s *Step) []Update {
		losses := s.Loss(m.Predict(s.Inputs))
		s.Report(metric.Loss, losses)
		return Descend(losses.Mean())
	}
}

// objective is what the default loss knows of the training data.
type objective struct {
	items        *dataset
	classWeights []float32
}

func (t *trainer) objective() objective { return objective{t.data, t.net.header.ClassWeights} }

// outputFor is the one of a model's outputs that is compared with a target.
func (o objective) outputFor(target string, y Value) Value {
	if o.items.target() == nil {
		if !y.isRecord() {
			return y.Graph().Errorf("the data has several targets, so Predict must give a Record with a field for each, such as %q", target)
		}
		return y.Field(target)
	}
	if !y.isRecord() {
		return y
	}
	return y.Field(cmp.Or(mainOutput(slices.Collect(maps.Keys(y.fields)), []string{target}), target))
}

func (o objective) loss(s *Step, predictions Value) Value {
	target := o.items.target()
	switch {
	case !o.items.isLabelled():
		return s.Errorf("backpropagation needs labelled data, and this has no labels")
	case target == nil:
		return o.jointLoss(predictions, s.Targets)
	case s.Targets.DType() == Int32:
		return o.weighted(s, CrossEntropy(o.outputFor(target.Name, predictions), s.Targets))
	}
	return o.scaledSquares(phasePrefix+"target scale", target, o.outputFor(target.Name, predictions), s.Targets)
}

// jointLoss is each item's sum, over several targets, of the mean of the default loss.
func (o objective) jointLoss(predictions, targets Value) Value {
	total := targets.Graph().Const(0)
	for _, c := range o.items.targets().columns {
		y, wanted := o.outputFor(c.Name, predictions), targets.Field(c.Name)
		var losses Value
		if c.DType == "int32" {
			losses = CrossEntropy(y, wanted)
		} else {
			losses = o.scaledSquares("target."+c.Name+".scale", c, y, wanted)
		}
		total = total.Add(losses.Reshape(wanted.Dim(0), -1).Mean(1))
	}
	return total
}

// scaledSquares are the squared errors over the target's variance, whose root a variable keeps.
func (o objective) scaledSquares(variable string, c *column, y, targets Value) Value {
	g := targets.Graph()
	m, err := o.items.momentsOf(context.Background(), c)
	if err != nil {
		return g.fail(err)
	}
	r := residuals(y, targets)
	return r.Mul(g.State(variable, Exactly(targetScales(c, m.variances)...), r.Dim(1))).Square()
}

// maxQuantities is the most numbers in a flat target that may each have a unit of their own.
const maxQuantities = 32

// targetScales is one over the standard deviation of each element of a target, or 1 where
// it is constant. The elements of an image or a signal are one quantity, and share their
// mean variance: else those that hardly vary, as at a border, would outweigh the rest.
func targetScales(c *column, variances []float64) []float32 {
	if len(c.Shape) > 1 || len(variances) > maxQuantities {
		variances = []float64{stat.Mean(variances, nil)}
	}
	scales := make([]float32, len(variances))
	for j, variance := range variances {
		scales[j] = float32(1 / cmp.Or(math.Sqrt(variance), 1))
	}
	return scales
}
