package engine_test

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

func untrained(model engine.Model) *engine.Net {
	cpu, err := device.Open("cpu", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	item := &data.Set{Inputs: tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 4))}
	net, err := engine.NewNet(cpu, model, item, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return net
}

// A hidden layer is read by its name.
func ExampleValue_Named() {
	net := untrained(engine.Model{Predict: func(x engine.Value) engine.Value {
		features := layers.Dense(x, "fc1", 16).ReLU().Named("features")
		return layers.Dense(features, "fc2", 2)
	}})
	defer net.Close()

	batch := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(3, 4))
	outputs, err := net.Call(context.Background(), "predict", data.Fields{"inputs": batch}, "features")
	fmt.Println(outputs["features"].Shape(), err)
	// Output: (3, 16) <nil>
}

// A function keeps a state on the device from call to call.
func ExampleNet_Start() {
	add := engine.Function{
		Inputs: map[string]engine.Port{"terms": {Shape: []int{engine.Batch, engine.Length}}},
		State:  map[string]engine.Port{"total": {Shape: []int{engine.Batch}}},
		Body: func(in engine.Value) engine.Value {
			total := in.Field("total").Add(in.Field("terms").Sum(1))
			return engine.Record(engine.Fields{"total": total, "prediction": total})
		},
	}
	net := untrained(engine.Model{Predict: engine.Value.ReLU, Functions: map[string]engine.Function{"add": add}})
	defer net.Close()

	session, err := net.Start("add", 1, 0)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for _, terms := range [][]float32{{1, 2, 3}, {10, 20}} {
		outputs, err := session.Call(data.Fields{"terms": tensor.New(tensor.WithShape(1, len(terms)), tensor.WithBacking(terms))})
		fmt.Println(outputs["prediction"].Float32s(), err)
	}
	// Output:
	// [6] <nil>
	// [36] <nil>
}
