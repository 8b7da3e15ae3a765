package parity

import (
	"maps"
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/resnet"
)

// trial is a net and its optimizer. interop/parity_cases.py has the same ones.
type trial struct {
	forward   func(batch) outputs
	optimizer engine.Optimizer
	// rule, if set, gives the directions in place of backpropagation through forward.
	rule func(*engine.Step) []engine.Update
	// thresholds lists the roles that a ReLU or a sign decides. tf32 and bf16 cross
	// some of those, so there they are held to the loose tolerance, over all steps together.
	thresholds []string
	large      bool // too slow for every run of the tests
}

// outputs has the "loss", and whatever led to it.
type outputs = map[string]engine.Value

var heavyBall = engine.Optimizer{Rate: 0.5, Momentum: 0.9}

var cases = map[string]trial{
	"batch-norm":        {forward: normed(layers.BatchNorm, 9, 19), optimizer: heavyBall},
	"batch-norm-images": {forward: normed(layers.BatchNorm, 3, 5, 4, 19), optimizer: heavyBall},
	"layer-norm":        {forward: normed(layers.LayerNorm, 3, 5, 19), optimizer: heavyBall},

	"conv-images":    {forward: convolveImages, optimizer: heavyBall},
	"conv-sequences": {forward: convolveSequences, optimizer: heavyBall},

	"resnet20-narrow": {forward: resnet20(4, 8, 4), optimizer: residual, thresholds: gradientAndUpdate},
	"resnet20":        {forward: resnet20(16, 32, 8), optimizer: residual, thresholds: gradientAndUpdate, large: true},
}

var gradientAndUpdate = []string{"gradient", "update"}

var residual = engine.Optimizer{Rate: 0.1, Momentum: 0.9, WeightDecay: 5e-4}

var optimizers = map[string]engine.Optimizer{
	"sgd":              {Rate: 0.5},
	"sgd-momentum":     {Rate: 0.3, Momentum: 0.9, WeightDecay: 0.05},
	"sgd-nesterov":     {Rate: 0.3, Momentum: 0.9, WeightDecay: 0.05, Nesterov: true},
	"rprop":            {Method: "rprop"},
	"adagrad":          {Method: "adagrad", WeightDecay: 0.05},
	"adadelta":         {Method: "adadelta", WeightDecay: 0.05},
	"rmsprop":          {Method: "rmsprop", WeightDecay: 0.05},
	"rmsprop-momentum": {Method: "rmsprop", Momentum: 0.8},
	"adam":             {Method: "adam", WeightDecay: 0.05},
	"adamw":            {Method: "adamw", Rate: 0.03, WeightDecay: 0.5, RateSchedule: engine.StepDecay(0.5, 0.5, 0.75)},
	"adam-betas":       {Method: "adam", Rate: 0.03, Beta1: 0.5, Beta2: 0.9, Epsilon: 0.01},
	"adam-zero-beta":   {Method: "adam", Rate: 0.03, Beta1: engine.ZeroBeta},
	"adadelta-rho":     {Method: "adadelta", Beta2: 0.6, Epsilon: 1e-3},
	"adagrad-epsilon":  {Method: "adagrad", Epsilon: 0.05},
	"rmsprop-alpha":    {Method: "rmsprop", Beta2: 0.7, Epsilon: 0.02},
	"groups": {Method: "adamw", Rate: 0.03, WeightDecay: 0.5, RateSchedule: engine.StepDecay(0.5, 0.5, 0.75), Groups: []engine.Group{
		{Params: []string{"*.bias"}, NoDecay: true},
		{Params: []string{"fc1"}, RateFactor: 0.3},
	}},
	// Neither the frozen bias nor the second layer counts towards the first layer's norm.
	"two-optimizers": {Rate: 0.5, Momentum: 0.9, WeightDecay: 0.05, ClipNorm: 0.5, Groups: []engine.Group{
		{Params: []string{"fc1.bias"}, Frozen: true},
		{Params: []string{"*", "!fc1"}, Optimizer: &engine.Optimizer{Method: "adadelta", Rate: 2}},
	}},
	// The gradients' norm falls on both sides of this limit.
	"clip":        {Rate: 0.5, Momentum: 0.9, WeightDecay: 0.05, ClipNorm: 0.9},
	"max-norm":    {Rate: 0.5, MaxNorm: 0.6},
	"warm-cosine": {Rate: 1, Momentum: 0.9, RateSchedule: engine.WarmUp(0.25).Times(engine.Cosine)},
}

func init() {
	for name, o := range optimizers {
		c := trial{forward: perceptron, optimizer: o}
		// Until they have seen a few steps, the adaptive methods follow signs alone.
		// Adadelta's epsilon smooths that.
		if o.Method != "" && o.Method != "adadelta" {
			c.thresholds = []string{"update"}
		}
		cases[name] = c
	}
	for cell, layer := range map[string]recurrentLayer{"lstm": layers.LSTM, "gru": layers.GRU, "elman": layers.Elman} {
		for suffix, f := range map[string]form{
			"": {layers: 1}, "-stacked": {layers: 2}, "-bidirectional": {layers: 1, bidirectional: true},
			"-packed": {layers: 2, bidirectional: true, ragged: true, carried: true},
		} {
			cases[cell+suffix] = trial{forward: f.run(layer, cell == "lstm"), optimizer: heavyBall}
		}
	}
}

// batch declares the inputs and targets of a step.
type batch struct{ *engine.Graph }

func (b batch) numbers(name string, shape ...int) engine.Value {
	return b.State(batchPrefix+name, nil, shape...)
}

// choices is count whole numbers below limit.
func (b batch) choices(name string, count, limit int) engine.Value {
	return b.numbers(name, count, limit).ArgMax()
}

func (b batch) classify(scores engine.Value) outputs {
	classes := b.choices("classes", scores.Dim(0), scores.Dim(1))
	return outputs{"scores": scores, "loss": engine.CrossEntropy(scores, classes).Mean()}
}

func (b batch) regress(results outputs) outputs {
	loss := b.Const(0)
	for _, name := range slices.Sorted(maps.Keys(results)) {
		loss = loss.Add(results[name].Sub(b.numbers("target."+name, results[name].Shape()...)).Square().Mean())
	}
	results["loss"] = loss
	return results
}

func perceptron(b batch) outputs {
	return b.classify(layers.Dense(layers.Dense(b.numbers("x", 6, 17), "fc1", 21).Tanh(), "fc2", 19))
}

func normed(norm func(engine.Value, string) engine.Value, shape ...int) func(batch) outputs {
	return func(b batch) outputs { return b.regress(outputs{"y": norm(b.numbers("x", shape...).Shift(2), "norm")}) }
}

func convolveImages(b batch) outputs {
	x := b.numbers("x", 2, 9, 8, 4).PadReflect(2, 2, 1).PadEdge(1, 0, 2)
	down := layers.Conv(x, "down", 6, 3, engine.ConvOptions{
		Strides: []int{2, 3}, Dilations: []int{2, 1}, PadBefore: []int{1, 2}, PadAfter: []int{1, 2}, Groups: 2,
	})
	depthwise := layers.Conv(down, "depthwise", 12, 3, engine.ConvOptions{Pad: 1, Groups: 6})
	up := layers.ConvTranspose(depthwise, "up", 6, 3, engine.ConvOptions{
		Strides: []int{3, 2}, Dilations: []int{1, 2}, Pad: 1, OutputPads: []int{2, 1}, Groups: 3,
	})
	return b.regress(outputs{"up": up, "nearest": down.Resize(7, 3, engine.Nearest), "bilinear": down.Resize(3, 8, engine.Bilinear)})
}

func convolveSequences(b batch) outputs {
	causal := layers.Conv1D(b.numbers("x", 3, 11, 5), "causal", 8, 3, engine.ConvOptions{Dilation: 2, PadBefore: []int{4}})
	up := layers.ConvTranspose1D(causal, "up", 6, 4, engine.ConvOptions{Stride: 2, Pad: 1, OutputPad: 1})
	products := b.numbers("queries", 2, 1, 7, 8).MatMul(causal.Transpose(0, 2, 1))
	return b.regress(outputs{"up": up, "products": products})
}

func resnet20(width, side, items int) func(batch) outputs {
	return func(b batch) outputs {
		set := testset.Images(1, side, 3)
		set.Classes = make([]string, 10)
		return b.classify(resnet.New(set, 20, resnet.Config{Width: width}).Predict(b.numbers("x", items, side, side, 3)))
	}
}

type recurrentLayer func(engine.Value, string, int, layers.RecurrentOptions) (engine.Value, []layers.State)

// form is a way to use a recurrent layer.
type form struct {
	layers                         int
	bidirectional, ragged, carried bool
}

func (f form) run(layer recurrentLayer, hasCell bool) func(batch) outputs {
	const length, items, inputs, hidden = 6, 5, 7, 18
	return func(b batch) outputs {
		opts, states := layers.RecurrentOptions{Layers: f.layers, Bidirectional: f.bidirectional}, f.layers
		if f.bidirectional {
			states *= 2
		}
		if f.ragged {
			opts.Lengths = b.choices("lengths", items, length).Shift(1)
		}
		before := func(name string, i int) engine.Value {
			return b.numbers(name, states*items, hidden).Slice(0, i*items, (i+1)*items)
		}
		for i := 0; f.carried && i < states; i++ {
			if opts.Before = append(opts.Before, layers.State{H: before("h", i)}); hasCell {
				opts.Before[i].C = before("c", i)
			}
		}
		y, after := layer(b.numbers("x", length, items, inputs), "rnn", hidden, opts)
		var h, c []engine.Value
		for _, state := range after {
			h, c = append(h, state.H), append(c, state.C)
		}
		results := outputs{"y": y, "h": engine.Concat(0, h...)}
		if hasCell {
			results["c"] = engine.Concat(0, c...)
		}
		return b.regress(results)
	}
}
