// Gradients writes those of one step of fine-tuning an ONNX classifier, for PyTorch's to be compared with.
//
//	gradients MODEL.onnx IN.npz OUT.npz
//
// IN has a batch of each input by name, with images as [N,H,W,C], and the classes as "labels".
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/finetune"
	"github.com/origo/origo/onnx"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: gradients MODEL.onnx IN.npz OUT.npz")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(modelPath, in, out string) error {
	body, err := onnx.Open(modelPath)
	if err != nil {
		return err
	}
	set, err := readBatch(in, body)
	if err != nil {
		return err
	}
	gradients, err := step(set, finetune.New(set, body, finetune.Default(set, body)))
	if err != nil {
		return err
	}
	file, err := os.Create(out)
	if err != nil {
		return err
	}
	return errors.Join(data.WriteArrays(file, gradients), file.Close())
}

func readBatch(path string, body *onnx.Model) (*data.Set, error) {
	fields := []data.Field{{Name: "labels", DType: "int32", Target: true, Classes: []string{"a", "b", "c"}}}
	for _, input := range body.Inputs() {
		field := data.Field{Name: input.Name, DType: "int32"}
		if input.Type == "float32" {
			field.DType = input.Type
		}
		fields = append(fields, field)
	}
	arrays, err := data.ReadArrays(context.Background(), path, fields)
	if err != nil {
		return nil, err
	}
	for i, field := range fields {
		fields[i].Shape = slices.Clone(arrays[field.Name].Shape()[1:])
	}
	return data.FromArrays(fields, arrays)
}

// step trains on the whole set once. Its rule is the usual one, which also keeps each gradient in a state.
func step(set *data.Set, model engine.Model) (data.Fields, error) {
	const prefix = "gradient/"
	var names []string
	phase := &model.Phases[0]
	phase.Steps = 1
	phase.Batch = set.Len()
	phase.Rule = func(s *engine.Step) []engine.Update {
		updates := engine.Descend(s.Loss(model.Predict(s.Inputs)).Mean())
		for _, name := range s.Store().Names() {
			if strings.Contains(name, "/") { // the engine's own, or a gradient
				continue
			}
			shape := s.Store().Shape(name)
			variable := s.State(name, nil, shape...)
			i := slices.IndexFunc(updates, func(u engine.Update) bool { return u.Param == variable })
			if i >= 0 {
				names = append(names, name)
				s.Assign(s.State(prefix+name, nil, shape...), updates[i].Direction.Scale(-1))
			}
		}
		return updates
	}
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	net, err := engine.Train(context.Background(), cpu, model, set, engine.Options{})
	if err != nil {
		return nil, err
	}
	defer net.Close()
	gradients := data.Fields{}
	for _, name := range names {
		values, err := net.Store().Get(prefix + name)
		if err != nil {
			return nil, err
		}
		gradients[name] = tensor.New(tensor.WithShape(net.Store().Shape(name)...), tensor.WithBacking(values))
	}
	return gradients, nil
}
