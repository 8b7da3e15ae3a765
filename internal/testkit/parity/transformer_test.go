package parity

import (
	"maps"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/gpt"
)

// The sizes of the transformers' cases.
const (
	sequenceCount  = 3
	sequenceLength = 7
	memoryLength   = 5
	modelWidth     = 18
	heads          = 3
)

func init() {
	groupNorm := func(x engine.Value, name string) engine.Value { return layers.GroupNorm(x, name, 3) }
	maps.Copy(cases, map[string]trial{
		"rms-norm":            {forward: normed(layers.RMSNorm, 3, 5, 19), optimizer: heavyBall},
		"group-norm":          {forward: normed(groupNorm, 3, 5, 4, 18), optimizer: heavyBall},
		"activations":         {forward: activations, optimizer: engine.Optimizer{Rate: 0.03}},
		"self-attention":      {forward: selfAttention(layers.MultiHeadOptions{Causal: true}), optimizer: heavyBall},
		"rotary-attention":    {forward: selfAttention(layers.MultiHeadOptions{Rotary: true}), optimizer: heavyBall},
		"cross-attention":     {forward: crossAttention, optimizer: residual},
		"transformer-encoder": {forward: encoder, optimizer: heavyBall},
		"transformer-decoder": {forward: decoder, optimizer: residual},
		"gpt":                 gptTrial(),
	})
}

func activations(b batch) outputs {
	x := layers.Dense(b.numbers("x", 6, 17), "fc", 21, layers.NoBias()).Scale(6)
	return b.regress(outputs{"gelu": layers.GELU(x), "tanh": layers.GELUTanh(x), "silu": layers.SiLU(x)})
}

// sequences are large enough that attention is far from uniform.
func (b batch) sequences(name string, length int) engine.Value {
	return b.numbers(name, sequenceCount, length, modelWidth).Scale(4)
}

// unpadded is a mask that shows each sequence's first steps: two or more, since with one a query would have no gradient.
func (b batch) unpadded(length int) engine.Value {
	return b.Iota(length).Less(b.choices("lengths", sequenceCount, length-1).Shift(2).Reshape(-1, 1, 1))
}

func selfAttention(opts layers.MultiHeadOptions) func(batch) outputs {
	return func(b batch) outputs {
		return b.regress(outputs{"y": layers.MultiHeadAttention(b.sequences("x", sequenceLength), "attn", heads, opts)})
	}
}

func crossAttention(b batch) outputs {
	opts := layers.MultiHeadOptions{Memory: b.sequences("memory", memoryLength), Mask: b.unpadded(memoryLength)}
	return b.regress(outputs{"y": layers.MultiHeadAttention(b.sequences("x", sequenceLength), "attn", heads, opts, layers.NoBias())})
}

func (b batch) block(opts layers.TransformerOptions) outputs {
	return b.regress(outputs{"y": layers.TransformerBlock(b.numbers("x", sequenceCount, sequenceLength, modelWidth), "block", heads, opts)})
}

func encoder(b batch) outputs {
	return b.block(layers.TransformerOptions{Mask: b.unpadded(sequenceLength), Activation: layers.GELU})
}

func decoder(b batch) outputs {
	return b.block(layers.TransformerOptions{
		Causal: true, Memory: b.sequences("memory", memoryLength), MemoryMask: b.unpadded(memoryLength), Hidden: 23, Activation: layers.SiLU,
	})
}

// gptTrial takes its updates from the model's own rule and optimizer.
func gptTrial() trial {
	const symbols = 11
	const rows = sequenceCount * sequenceLength
	set := testset.Text(1, sequenceLength)
	set.Classes = make([]string, symbols)
	model := gpt.New(set, gpt.Config{Layers: 2, Width: modelWidth, Heads: heads, Context: sequenceLength})
	windows := func(b batch, name string) engine.Value {
		return b.choices(name, rows, symbols).Reshape(sequenceCount, -1)
	}
	optimizer := model.Phases[0].Optimizer
	// The first, slow step must move a weight by much more than its rounding.
	optimizer.Rate = 0.1
	// The keys' bias has no effect, so its gradient is rounding error, which Adam would scale up.
	optimizer.Epsilon = 1e-4
	return trial{
		forward: func(b batch) outputs { return b.classify(model.Predict(windows(b, "windows")).Reshape(rows, -1)) },
		rule: func(s *engine.Step) []engine.Update {
			s.Inputs = windows(batch{s.Graph}, "windows")
			s.Targets = windows(batch{s.Graph}, "classes")
			return model.Phases[0].Rule(s)
		},
		optimizer: optimizer, thresholds: []string{"update"},
	}
}
