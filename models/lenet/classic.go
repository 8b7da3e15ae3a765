package lenet

import (
	"math/rand/v2"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// classic is the net of LeCun, Bottou, Bengio and Haffner (1998). A class's score
// is minus the squared distance from fc2's output to that class's centre.
// It has 60,000 parameters on 28 by 28. Unlike the paper's, it trains by SGD with momentum
// on the cross-entropy of those scores.
func classic(x engine.Value, classes int) engine.Value {
	// The paper's inputs run from -0.1 to 1.175.
	x = x.Scale(1.275).Shift(-0.1)
	x = squash(subsample(squash(layers.Conv(x, "conv1", 6, 5, engine.ConvOptions{Pad: 2})), "pool1"))
	x = squash(subsample(squash(sparseConv(x, "conv2")), "pool2"))
	x = squash(layers.Dense(layers.Flatten(x), "fc1", 120))
	// Starting near the origin, equally far from every centre, keeps the first steps from saturating the net.
	g := x.Graph()
	g.Param("fc2.weight", engine.Normal(0.003), 84, 120)
	x = squash(layers.Dense(x, "fc2", 84))
	centres := g.State("rbf.centres", signs, classes, 84)
	return x.MatMul(centres.T()).Scale(2).Sub(centres.Square().Sum(1)).Sub(x.Square().Sum(1).Reshape(-1, 1))
}

// squash maps ±1 to ±1.
func squash(x engine.Value) engine.Value { return x.Scale(2. / 3).Tanh().Scale(1.7159) }

// subsample averages 2x2 pixels, with a trainable weight and bias for each channel.
func subsample(x engine.Value, name string) engine.Value {
	g, channels := x.Graph(), x.Dim(-1)
	return layers.AvgPool(x, 2, engine.PoolOptions{}).Mul(g.Param(name+".weight", engine.Exactly(1), channels)).Add(g.Param(name+".bias", nil, channels))
}

// reads lists, for each map of the second convolution, the maps of the first that it sees.
var reads = [16][]int{
	{0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {0, 4, 5}, {0, 1, 5},
	{0, 1, 2, 3}, {1, 2, 3, 4}, {2, 3, 4, 5}, {0, 3, 4, 5}, {0, 1, 4, 5}, {0, 1, 2, 5},
	{0, 1, 3, 4}, {1, 2, 4, 5}, {0, 2, 3, 5}, {0, 1, 2, 3, 4, 5},
}

// sparseConv has a kernel for each of the 60 links in reads. A fixed matrix,
// name.links, puts each in its place in a filter that is otherwise zero.
func sparseConv(x engine.Value, name string) engine.Value {
	const inputs, outputs, links, size = 6, len(reads), 60, 5
	scatter := func(_ *rand.Rand, matrix []float32) {
		link := 0
		for output, sources := range reads {
			for _, input := range sources {
				matrix[(output*inputs+input)*links+link] = 1
				link++
			}
		}
	}
	g := x.Graph()
	kernels := g.Param(name+".weight", engine.Normal(0.1), links, size, size).Reshape(links, -1)
	filter := g.State(name+".links", scatter, outputs*inputs, links).MatMul(kernels).Reshape(outputs, inputs, size, size)
	return x.Conv(filter, engine.ConvOptions{}).Add(g.Param(name+".bias", nil, outputs))
}

// signs draws ±1. The paper's centres are drawings of its characters, which other classes lack.
func signs(random *rand.Rand, values []float32) {
	for i := range values {
		values[i] = float32(2*random.IntN(2) - 1)
	}
}
