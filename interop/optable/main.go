// Optable exports each small row of the op table to ONNX. For each file it prints
// a line of JSON, with origo's prediction for the input [[0]].
//
//	optable DIR
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gorgonia.org/tensor"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/testkit/opcheck"
)

type row struct {
	Name       string    `json:"name"`
	Path       string    `json:"path"`
	Prediction []float32 `json:"prediction"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: optable DIR")
	}
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	for i, c := range opcheck.SmallCases() {
		for j, varying := range []opcheck.Varying{opcheck.AllInputs, opcheck.FirstInput} {
			if err := export(cpu, c, varying, filepath.Join(os.Args[1], fmt.Sprintf("%d-%d.onnx", i, j))); err != nil {
				log.Fatalf("%s: %v", c.Name, err)
			}
		}
	}
}

// export passes over a row that is refused. The engine's tests fail if that leaves an op out.
func export(cpu *device.Device, c opcheck.Case, varying opcheck.Varying, path string) error {
	var contents bytes.Buffer
	net, refusal := c.Net(cpu, varying)
	if refusal == nil {
		defer net.Close()
		refusal = net.ExportONNX(&contents)
	}
	if refusal != nil {
		log.Printf("%s: %v", c.Name, refusal)
		return nil
	}
	prediction, err := net.Predict(tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 1)))
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, contents.Bytes(), 0o600); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(row{fmt.Sprintf("%s, varying %s", c.Name, varying), path, prediction.Float32s()})
}
