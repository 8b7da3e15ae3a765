// Everyop saves untrained models that use ops on a batch, in awkward ways that
// the catalogue's models and the op table do not.
//
//	everyop DIR
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

// Each takes images [N,6,6,2].
var imageModels = map[string]func(engine.Value) engine.Value{
	"arithmetic": func(x engine.Value) engine.Value {
		a, b := x.Softplus(), x.Transpose(0, 2, 1, 3).Sub(param(x, "shift", 6, 1, 2)).Tanh()
		smooth := a.Sqrt().Log().Max(b).Add(a.Div(b.Exp()).Sigmoid().Detach())
		return smooth.Add(x.Less(b)).Add(x.Scale(2.9).Floor().Equal(x.Graph().Iota(2))).Mul(x.Mean(1).Slice(1, 0, 1).Reshape(-1, 1, 1, 2))
	},
	"reductions": func(x engine.Value) engine.Value {
		row := x.Sum(2, -1)
		return join(x.Sum(1, 2), x.LogSoftmax(), x.ArgMax().Scale(1), engine.CrossEntropy(row, row.Scale(-1).ArgMax()),
			x.Transpose(0, 3, 1, 2).LogSoftmax(), row.Mul(param(x, "gain", 3).Sum()))
	},
	"layout": func(x engine.Value) engine.Value {
		n := x.Dim(0)
		stacked := engine.Concat(0, x, x.Square()).Slice(0, n, 2*n)
		column := x.Slice(2, 1, 2).Broadcast(n, 6, 4, 2)
		own := x.Graph().Iota(n).Reshape(n, 1).Equal(x.Graph().Iota(n))
		return join(engine.Concat(2, stacked, column), own.MatMul(layers.Flatten(x)),
			param(x, "left", 72, 3).T().MatMul(x.Reshape(n, -1).T()).T())
	},
	"lookup": func(x engine.Value) engine.Value {
		// Indices run to 5, and the table ends at 3.
		index := x.Transpose(0, 3, 1, 2).ArgMax()
		return param(x, "table", 4, 3).Gather(index)
	},
	"scatter": func(x engine.Value) engine.Value {
		// The first indices run to 5, and their table ends at 3. The second table grows with the batch.
		n := x.Dim(0)
		lines := x.Reshape(n, 24, 3).Transpose(1, 0, 2)
		sums := lines.ScatterAdd(param(x, "scores", 24, 6).ArgMax(), 4).Transpose(1, 0, 2)
		return join(sums, x.ScatterAdd(x.Graph().Iota(n).Shift(0.5).ToInt32(), n))
	},
	"integers": func(x engine.Value) engine.Value {
		g, n := x.Graph(), x.Dim(0)
		largest, indices := x.Transpose(0, 3, 1, 2).TopK(2)
		large := indices.AddInt(g.ConstInt(1<<30 + 1)).ModInt(g.IotaInt(2).AddInt(g.ConstInt(3)))
		chosen := engine.Select(largest.Shift(-0.7), large, g.ConstInt(-1).BroadcastInt(n, 2, 1, 1))
		return join(largest, chosen.ToFloat32(), x.Transpose(0, 3, 2, 1).Softmax().GatherLast(chosen), x.ReduceMax(1, 3))
	},
	"resizing": func(x engine.Value) engine.Value {
		padded := x.Pad(1, 1, 2, 0.5).PadEdge(2, 2, 0).PadReflect(1, 0, 3)
		return join(padded, x.Resize(12, 6, engine.Nearest), x.Resize(4, 7, engine.Nearest), x.Resize(9, 4, engine.Bilinear))
	},
	"images": func(x engine.Value) engine.Value {
		y := layers.Conv(layers.Crop(x, -1, 2, 8, 7, true), "conv", 6, 3, engine.ConvOptions{Stride: 2, Pad: 2, Groups: 2}).ReLU()
		grouped := y.Reshape(-1, 3).LRN(3, 2, 0.5, 0.75).Reshape(y.Shape()...)
		return join(grouped.MaxPool(3, engine.PoolOptions{Stride: 2, Pad: 1}), layers.Flatten(y).LRN(5, 1, 0.1, 0.5),
			layers.Crop(x, 1, -2, 3, 5, true), x.Crop(x.Graph().Const(1).Broadcast(x.Dim(0), 3), 2, 2),
			x.Conv(param(x, "oblong", 3, 2, 2, 4), engine.ConvOptions{}))
	},
	"convolutions": func(x engine.Value) engine.Value {
		up := layers.ConvTranspose(x, "up", 4, 3, engine.ConvOptions{Strides: []int{2, 1}, Pad: 1, OutputPads: []int{1, 0}})
		depthwise := layers.Conv(layers.GroupNorm(up, "norm", 2), "depthwise", 4, 3, engine.ConvOptions{Groups: 4, Dilations: []int{2, 1}})
		causal := layers.Conv1D(x.Reshape(x.Dim(0), 36, 2), "causal", 3, 3, engine.ConvOptions{Dilation: 2, PadBefore: []int{4}})
		return join(depthwise, layers.ConvTranspose1D(layers.LeakyReLU(causal, 0.2), "longer", 2, 4, engine.ConvOptions{Stride: 2}))
	},
	"transformer": func(x engine.Value) engine.Value {
		steps := x.Reshape(x.Dim(0), 6, 12)
		memory := layers.TransformerBlock(steps, "encoder", 3, layers.TransformerOptions{Rotary: true, Norm: layers.RMSNorm, Activation: layers.SiLU})
		y := layers.TransformerBlock(steps.Slice(1, 0, 4), "decoder", 2, layers.TransformerOptions{
			Causal: true, Memory: memory, MemoryMask: steps.Slice(2, 0, 1).Shift(-0.5).Reshape(-1, 1, 6), Activation: layers.GELU,
		})
		products := y.MatMul(memory.Transpose(0, 2, 1))
		return join(products.Scale(0.1), engine.LinearCrossEntropy(y, param(x, "head", 6, 12), param(x, "bias", 6), products.ArgMax()))
	},
	"recurrence": func(x engine.Value) engine.Value {
		steps := x.Reshape(x.Dim(0), 6, 12).Transpose(1, 0, 2)
		_, state := layers.LSTM(steps, "lstm", 3, layers.RecurrentOptions{Layers: 2})
		h, c := engine.LSTM(steps, param(x, "recurrent", 12, 3), state[0].H, state[1].C, false)
		back := engine.GRU(steps, param(x, "back", 12, 4), param(x, "bias", 12), steps.Mean(0).Slice(1, 0, 4), true)
		return join(h.Transpose(1, 0, 2), c, back.Transpose(1, 0, 2))
	},
	"norms": func(x engine.Value) engine.Value {
		// Declared first, the variables start away from the ones and zeros that would hide a mistake.
		for _, name := range []string{"batch.weight", "batch.bias", "batch.running_mean", "batch.running_var", "layer.weight", "layer.bias"} {
			x.Graph().State(name, engine.Uniform(0.2, 2), 5)
		}
		y := layers.Conv(x, "conv", 5, 3, engine.ConvOptions{})
		return join(layers.BatchNorm(y, "batch"), layers.LayerNorm(y, "layer"))
	},
}

// Each takes lines [N,5] of 4 symbols, padded with -1.
var lineModels = map[string]func(engine.Value) engine.Value{
	"padding":       func(x engine.Value) engine.Value { return param(x, "table", 4, 3).Gather(x) },
	"ragged-lstm":   ragged(layers.LSTM, layers.RecurrentOptions{}),
	"ragged-gru":    ragged(layers.GRU, layers.RecurrentOptions{}),
	"unrolled-lstm": ragged(layers.LSTM, layers.RecurrentOptions{Peepholes: true, LayerNorm: true, Transition: 1}),
}

type recurrentLayer func(engine.Value, string, int, layers.RecurrentOptions) (engine.Value, []layers.State)

// ragged gives all outputs and final states of a bidirectional stack.
func ragged(layer recurrentLayer, opts layers.RecurrentOptions) func(engine.Value) engine.Value {
	return func(x engine.Value) engine.Value {
		opts.Layers = 2
		opts.Bidirectional = true
		opts.Lengths = x.Graph().Const(-1).Less(x).Sum(1)
		y, states := layer(layers.Embedding(x.T(), "embedding", 4, 5), "rnn", 3, opts)
		parts := []engine.Value{y.Transpose(1, 0, 2)}
		for _, state := range states {
			parts = append(parts, state.H)
			if state.C != (engine.Value{}) {
				parts = append(parts, state.C)
			}
		}
		return join(parts...)
	}
}

func param(x engine.Value, name string, shape ...int) engine.Value {
	return x.Graph().Param(name, engine.Normal(0.5), shape...)
}

func join(parts ...engine.Value) engine.Value {
	for i, part := range parts {
		parts[i] = part.Reshape(part.Dim(0), -1)
	}
	return engine.Concat(1, parts...)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: everyop DIR")
	}
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	images := testset.Images(4, 6, 2)
	images.Targets = nil
	save(cpu, images, imageModels)
	save(cpu, &data.Set{
		Schema: data.Schema{Kind: data.Lines, Shape: []int{5}, Symbols: []string{"?", "a", "b", "c"}},
		Inputs: tensor.New(tensor.Of(tensor.Int32), tensor.WithShape(4, 5)),
	}, lineModels)
	save(cpu, namedFields(), map[string]func(engine.Value) engine.Value{"fields": severalOutputs})
}

func save(cpu *device.Device, set *data.Set, models map[string]func(engine.Value) engine.Value) {
	for name, predict := range models {
		net, err := engine.NewNet(cpu, engine.Model{Name: name, Predict: predict}, set, engine.Options{})
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		folder := filepath.Join(os.Args[1], name)
		if err := errors.Join(os.MkdirAll(folder, 0o755), net.Save(filepath.Join(folder, "model.safetensors"))); err != nil {
			log.Fatal(err)
		}
		net.Close()
	}
}
