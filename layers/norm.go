package layers

import "github.com/origo/origo/engine"

// The defaults of PyTorch.
const (
	normEpsilon  = 1e-5
	normMomentum = 0.1
)

func normParams(x engine.Value, name string) (weight, bias engine.Value) {
	g := x.Graph()
	weight = g.Param(name+".weight", engine.Exactly(1), x.Dim(-1))
	return weight, g.Param(name+".bias", nil, x.Dim(-1))
}

// BatchNorm standardises each channel of the last axis, and then scales and shifts
// it by the parameters name.weight and name.bias. Training uses the statistics of
// the batch, and follows them in name.running_mean and name.running_var. Those
// are used in prediction, in a frozen layer, and for a batch of one row. A layer
// that is used twice in a step follows both batches, in the order of use.
func BatchNorm(x engine.Value, name string) engine.Value {
	g := x.Graph()
	rows := 1
	for axis := range len(x.Shape()) - 1 {
		rows *= x.Dim(axis)
	}
	weight, bias := normParams(x, name)
	runningMean := g.State(name+".running_mean", nil, x.Dim(-1))
	runningVariance := g.State(name+".running_var", engine.Exactly(1), x.Dim(-1))
	if !g.Training() || runningMean.Frozen() || rows == 1 {
		return x.BatchNormInference(weight, bias, runningMean, runningVariance, normEpsilon)
	}
	y, mean, variance := x.BatchNorm(weight, bias, normEpsilon)
	g.Average(runningMean, mean, normMomentum)
	g.Average(runningVariance, variance.Scale(float64(rows)/float64(rows-1)), normMomentum)
	return y
}

// LayerNorm standardises each row along the last axis, and then scales and shifts
// it by the parameters name.weight and name.bias.
func LayerNorm(x engine.Value, name string) engine.Value {
	weight, bias := normParams(x, name)
	return x.LayerNorm(weight, bias, normEpsilon)
}

// RMSNorm divides each row along the last axis by √(mean(x²) + 1e-5), and then
// scales it by the parameter name.weight.
func RMSNorm(x engine.Value, name string) engine.Value {
	weight := x.Graph().Param(name+".weight", engine.Exactly(1), x.Dim(-1))
	return x.RMSNorm(weight, normEpsilon)
}

// GroupNorm divides the channels of x [N,...,C] into groups of neighbours, and standardises
// each group of each item over all its positions. It then scales and shifts each channel
// by the parameters name.weight and name.bias. Unlike [BatchNorm], it treats each item alone.
func GroupNorm(x engine.Value, name string, groups int) engine.Value {
	if len(x.Shape()) < 2 || groups < 1 || x.Dim(-1)%groups != 0 {
		return x.Graph().Errorf("GroupNorm: %v must be [N,...,C], with C a multiple of the %d groups", x, groups)
	}
	weight, bias := normParams(x, name)
	items := x.Dim(0)
	channels := x.Dim(-1)
	// The positions are summed first, and each group's channels after, so x is never transposed.
	groupMean := func(v engine.Value) engine.Value {
		means := v.Mean(1).Reshape(items, groups, -1).Mean(2).Reshape(items, groups, 1)
		return means.Broadcast(items, groups, channels/groups).Reshape(items, 1, channels)
	}
	positions := x.Reshape(items, -1, channels)
	centred := positions.Sub(groupMean(positions))
	gain := weight.Div(groupMean(centred.Square()).Shift(normEpsilon).Sqrt())
	return centred.Mul(gain).Add(bias).Reshape(x.Shape()...)
}
