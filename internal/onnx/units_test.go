package onnx_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestScaledTargetsLeaveInTheirOwnUnits(t *testing.T) {
	numbers := func() *tensor.Dense {
		return tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{1, 2, -1, 0}))
	}
	set := &data.Set{Schema: data.Schema{Kind: data.Arrays, Shape: []int{2}}, Inputs: numbers(), Targets: numbers()}
	set.TargetScales = []data.Scale{{Mean: 1_700_000_001, Deviation: 0.1}, {Mean: -3, Deviation: 0.1}}
	model := engine.Model{Predict: func(x engine.Value) engine.Value { return layers.Dense(x, "fc", 2) }, Phases: []engine.Phase{{Steps: 1}}}
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	var contents bytes.Buffer
	if err := net.ExportONNX(&contents); err != nil {
		t.Fatal(err)
	}

	const double = "\x0b" // TensorProto.DataType
	graph := decode(t, decode(t, contents.Bytes())[7][0])
	constants := map[string][]float64{}
	for _, encoded := range graph[5] {
		if stored := decode(t, encoded); stored.strings(2)[0] == double {
			name := stored.strings(8)[0]
			for element := range slices.Chunk(stored[9][0], 8) {
				constants[name] = append(constants[name], math.Float64frombits(binary.LittleEndian.Uint64(element)))
			}
		}
	}
	nodes, ops := graph[1], parse(t, contents.Bytes()).ops
	if !slices.Equal(ops[max(0, len(ops)-3):], []string{"Cast", "Mul", "Add"}) {
		t.Fatalf("the ops are %v", ops)
	}
	operand := func(fromEnd int) []float64 { return constants[decode(t, nodes[len(nodes)-fromEnd]).strings(1)[1]] }
	if !slices.Equal(operand(2), []float64{0.1}) || !slices.Equal(operand(1), []float64{1_700_000_001, -3}) {
		t.Errorf("the output is multiplied by %v, and gets %v", operand(2), operand(1))
	}
	if outputType := decode(t, decode(t, decode(t, graph[12][0])[2][0])[1][0]).strings(1)[0]; outputType != double {
		t.Errorf("the output's type is %q", outputType)
	}
}
