package onnx

import (
	"slices"

	"github.com/origo/origo/engine"
)

func init() {
	operators["BatchNormalization"] = operator{build: batchNorm, attributes: "epsilon momentum spatial training_mode"}
	operators["InstanceNormalization"] = operator{build: instanceNorm, attributes: "epsilon"}
	operators["GroupNormalization"] = operator{build: groupNorm, attributes: "epsilon num_groups stash_type"}
	operators["LayerNormalization"] = operator{build: layerNorm, attributes: "axis epsilon stash_type"}
	operators["RMSNormalization"] = operator{build: rmsNorm, attributes: "axis epsilon stash_type"}
	operators["LpNormalization"] = operator{build: lpNorm, attributes: "axis p"}
	operators["LRN"] = operator{build: localResponseNorm, attributes: "alpha beta bias size"}
}

func (c *call) epsilon() float64 { return c.float("epsilon", 1e-5) }

// perChannel is an input that has a number for each of x's channels, shaped to broadcast over x.
func (c *call) perChannel(i int, x *value) *value { return c.shaped(i, x.dim(1)).along(1, x.rank()) }

// standardise also gives the mean and the reciprocal of the deviation, over some axes.
func (x *value) standardise(axes []int, epsilon float64) (y, mean, gain *value) {
	mean = x.mean(axes)
	centred := x.sub(mean)
	gain = x.like(1).div(centred.mul(centred).mean(axes).shift(epsilon).sqrt())
	return centred.mul(gain), mean, gain
}

func batchNorm(c *call) *value {
	x := c.floats(0)
	order := x.orderEndingIn(x.axis(1))
	vector := func(i int) *value { return c.shaped(i, x.shape[1]) }
	weight, bias, mean, variance := vector(1), vector(2), vector(3), vector(4)
	if c.int("spatial", 1) != 1 {
		refuse("spatial=0 is not imported")
	}
	rows := x.size() / max(1, x.shape[1])
	// A model's own mode counts only in a net. In a graph, the graph's does.
	isModelTraining := c.isForNet && (c.flag("training_mode") || c.opset() < 14 && len(c.outputs) > 1)
	isGraphTraining := c.graph().Training() && c.ownsVariable(3) && c.ownsVariable(4) && !mean.array.Frozen() && rows > 1
	if !isModelTraining && !isGraphTraining {
		return x.derive(x.in(order).BatchNormInference(weight.plain(), bias.plain(), mean.plain(), variance.plain(), c.epsilon()), order)
	}
	y, batchMean, batchVariance := x.in(order).BatchNorm(weight.plain(), bias.plain(), c.epsilon())
	share := 1 - c.float("momentum", 0.9)
	if isGraphTraining {
		c.g.Average(mean.array, batchMean, share)
		c.g.Average(variance.array, batchVariance.Scale(float64(rows)/float64(rows-1)), share)
	}
	c.give(1, mean.scale(1-share).add(mean.derive(batchMean, nil).scale(share)))
	c.give(2, variance.scale(1-share).add(variance.derive(batchVariance, nil).scale(share)))
	return x.derive(y, order)
}

// ownsVariable reports whether an input is a variable that no other node reads.
func (c *call) ownsVariable(i int) bool {
	s := c.n.input(i)
	return s.constant != nil && s.constant.variable != "" && len(s.readers) == 1
}

func spatialAxes(x *value) []int { return steps(2, 1, max(0, x.rank()-2)) }

func instanceNorm(c *call) *value {
	x := c.floats(0, 3, 4, 5)
	y, _, _ := x.standardise(spatialAxes(x), c.epsilon())
	return y.mul(c.perChannel(1, x)).add(c.perChannel(2, x))
}

func groupNorm(c *call) *value {
	x, groups := c.floats(0), c.count("num_groups")
	grouped := x.splitAxis(x.axis(1), groups, x.shape[1]/groups)
	y, _, _ := grouped.standardise(spatialAxes(grouped), c.epsilon())
	if c.opset() < 21 { // which has a weight for each group
		return y.mul(c.perChannel(1, y)).add(c.perChannel(2, y)).mergeAxes(1)
	}
	return y.mergeAxes(1).mul(c.perChannel(1, x)).add(c.perChannel(2, x))
}

// normRows applies one of the engine's norms over the axes from some one on, with the
// node's weight and bias. The norm is given those if they have the shape of a row.
func normRows(c *call, norm func(rows, weight, bias engine.Value) engine.Value) *value {
	x := c.floats(0)
	axes := upTo(x.rank())[x.axis(c.int("axis", -1)):]
	row := pick(x.shape, axes)
	order := x.orderEndingIn(axes...)
	apply := func(weight, bias engine.Value) *value {
		array := x.in(order)
		return x.derive(norm(array.Reshape(-1, sizeOf(row)), weight, bias).Reshape(array.Shape()...), order)
	}
	weight, bias := c.floats(1), c.optional(2)
	switch {
	case bias == nil && slices.Equal(weight.shape, row):
		return apply(weight.plain().Reshape(-1), engine.Value{})
	case bias == nil:
		return apply(engine.Value{}, engine.Value{}).mul(weight.cast(x.dtype))
	case slices.Equal(weight.shape, row) && slices.Equal(bias.shape, row):
		return apply(weight.plain().Reshape(-1), bias.plain().Reshape(-1))
	}
	return apply(engine.Value{}, engine.Value{}).mul(weight).add(bias)
}

func layerNorm(c *call) *value {
	if x := c.floats(0); len(c.outputs) > 1 {
		_, mean, gain := x.cast(float32Type).standardise(upTo(x.rank())[x.axis(c.int("axis", -1)):], c.epsilon())
		c.give(1, mean)
		c.give(2, gain)
	}
	return normRows(c, func(rows, weight, bias engine.Value) engine.Value { return rows.LayerNorm(weight, bias, c.epsilon()) })
}

func rmsNorm(c *call) *value {
	return normRows(c, func(rows, weight, _ engine.Value) engine.Value { return rows.RMSNorm(weight, c.epsilon()) })
}

func lpNorm(c *call) *value {
	x := c.floats(0)
	axes := []int{x.axis(c.int("axis", -1))}
	var norm *value
	switch p := c.int("p", 2); p {
	case 1:
		norm = x.abs().sum(axes)
	case 2:
		norm = x.mul(x).sum(axes).sqrt()
	default:
		refuse("p is %d, and must be 1 or 2", p)
	}
	return x.div(where(norm.equal(x.like(0)), x.like(1), norm))
}

func localResponseNorm(c *call) *value {
	x, size := c.floats(0), c.count("size")
	if size > maxTaps {
		refuse("its size is over %d", maxTaps)
	}
	order := x.orderEndingIn(x.axis(1))
	return x.derive(x.in(order).LRN(size, c.float("bias", 1), c.float("alpha", 1e-4)/float64(size), c.float("beta", 0.75)), order)
}
