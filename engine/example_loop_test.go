package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// exclusiveOr gives the examples a device, four items and a two-layer net.
func exclusiveOr() (*device.Device, *data.Set, engine.Model) {
	cpu, err := device.Open("cpu", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	set := &data.Set{
		Inputs:  tensor.New(tensor.WithShape(4, 2), tensor.WithBacking([]float32{0, 0, 0, 1, 1, 0, 1, 1})),
		Targets: tensor.New(tensor.WithBacking([]int32{0, 1, 1, 0})),
	}
	return cpu, set, engine.Model{Predict: func(x engine.Value) engine.Value {
		return layers.Dense(layers.Dense(x, "fc1", 16).ReLU(), "fc2", 2)
	}}
}

// A hook stops the run as soon as the net makes no mistake.
func ExampleHook() {
	cpu, set, model := exclusiveOr()
	model.Phases = []engine.Phase{{Epochs: 10_000, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01}}}
	untilRight := engine.Hook{AfterEpoch: func(ctx context.Context, l *engine.Loop) error {
		measures, err := l.Net().Evaluate(ctx, set)
		if err == nil && measures["error"] == 0 {
			l.Stop()
		}
		return err
	}}
	net, err := engine.Train(context.Background(), cpu, model, set, engine.Options{Hooks: []engine.Hook{untilRight}})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	fmt.Println(net.Info().Steps < 200)
	// Output: true
}

// The first layer is frozen, and the biases do not decay. Two batches of two items make a step.
func ExampleGroup() {
	cpu, set, model := exclusiveOr()
	model.Phases = []engine.Phase{{Epochs: 200, Batch: 2, Accumulate: 2, Optimizer: engine.Optimizer{
		Method: "adamw", Rate: 0.05, Beta2: 0.95, WeightDecay: 0.01,
		Groups: []engine.Group{
			{Params: []string{"fc1"}, Frozen: true},
			{Params: []string{"*.bias"}, NoDecay: true},
		},
	}}}
	net, err := engine.Train(context.Background(), cpu, model, set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	measures, err := net.Evaluate(context.Background(), set)
	fmt.Println(net.Info().Steps, measures["error"], err)
	// Output: 200 0 <nil>
}

// A loop of one's own compiles a step once, and then feeds it batches.
func ExampleOptimizer_Apply() {
	cpu, set, model := exclusiveOr()
	net, err := engine.NewNet(cpu, model, set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()

	adam := engine.Optimizer{Method: "adam", Rate: 0.01}
	g := adam.Graph(net.Store())
	scores := model.Predict(g.Input("x", engine.Float32, 4, 2))
	loss := engine.CrossEntropy(scores, g.Input("y", engine.Int32, 4)).Mean()
	adam.Apply(g, "adam", engine.Descend(loss))
	step, err := g.Compile()
	if err != nil {
		log.Fatal(err)
	}
	defer step.Close()
	for range 200 {
		err := errors.Join(step.Set("x", set.Inputs.Float32s()), step.SetInt("y", set.Targets.Int32s()), step.Run())
		if err != nil {
			log.Fatal(err)
		}
	}
	measures, err := net.Evaluate(context.Background(), set)
	fmt.Println(measures["error"], err)
	// Output: 0 <nil>
}
