// Scores prints a saved model's raw prediction, for other programs to be compared with.
//
//	scores RUN < inputs.json
//
// Inputs and outputs are JSON objects, with a flat list of numbers for each name. Images are bytes in [N,H,W,C].
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: scores RUN < inputs.json")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		return err
	}
	net, err := engine.Load(cpu, path)
	if err != nil {
		return err
	}
	defer net.Close()
	inputs, err := readInputs(net)
	if err != nil {
		return err
	}
	outputs, err := net.Call(context.Background(), "predict", inputs)
	if err != nil {
		return err
	}
	flat := map[string]any{}
	for name, output := range outputs {
		flat[name] = output.Data()
	}
	return json.NewEncoder(os.Stdout).Encode(flat)
}

func readInputs(net *engine.Net) (data.Fields, error) {
	var flat map[string][]float64
	if err := json.NewDecoder(os.Stdin).Decode(&flat); err != nil {
		return nil, err
	}
	signature, _ := net.Signature("predict")
	inputs := data.Fields{}
	for name, port := range signature.Inputs {
		field := data.Field{Name: name, DType: port.DType.String(), Shape: port.Shape[1:]}
		items, err := field.Encode(flat[name], len(flat[name])/field.Len())
		if err != nil {
			return nil, err
		}
		inputs[name] = items
	}
	return inputs, nil
}
