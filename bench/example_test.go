package bench_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"gorgonia.org/tensor"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// A model's training step is timed and profiled. Times vary, so this prints only what the matmuls are.
func ExampleTrain() {
	set := &data.Set{
		Inputs:  tensor.New(tensor.WithShape(320, 20), tensor.Of(tensor.Float32)),
		Targets: tensor.New(tensor.WithShape(320), tensor.Of(tensor.Int32)),
	}
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value {
			return layers.Dense(layers.Dense(x, "fc1", 64).ReLU(), "fc2", 10)
		},
		Phases: []engine.Phase{{Batch: 32, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01}}},
	}
	cpu, err := device.Open("cpu", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	opts := bench.Options{Duration: 10 * time.Millisecond, Profile: true}
	phases, err := bench.Train(context.Background(), cpu, model, set, engine.Options{}, opts)
	if err != nil {
		log.Fatal(err)
	}
	var matmuls []string
	for _, op := range phases[0].Profile {
		if op.Kind == "MatMul" {
			matmuls = append(matmuls, fmt.Sprint(op.Shapes, ": ", op.FLOPs, " FLOPs"))
		}
	}
	slices.Sort(matmuls)
	for _, line := range matmuls {
		fmt.Println(line)
	}
	// Output:
	// 32x10 10x64 -> 32x64: 40960 FLOPs
	// 32x10' 32x64 -> 10x64: 40960 FLOPs
	// 32x20 64x20' -> 32x64: 81920 FLOPs
	// 32x64 10x64' -> 32x10: 40960 FLOPs
	// 32x64' 32x20 -> 64x20: 81920 FLOPs
}
