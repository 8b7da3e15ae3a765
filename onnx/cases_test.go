package onnx

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// TestCases runs a folder of cases that is laid out as ONNX's node tests are. Each must give its outputs,
// but one of ONNX's own may be refused instead, and it logs which. interop/test_import.py has the folders and counts.
func TestCases(t *testing.T) {
	folder := os.Getenv("ORIGO_ONNX_CASES")
	if folder == "" {
		t.Skip("ORIGO_ONNX_CASES names no folder of cases")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*", "model.onnx"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no cases: %v", folder, err)
	}
	d := testdevice.Open(t)
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		forms := []string{"device", "constant", "host"}
		if strings.HasPrefix(name, "network_") {
			forms = []string{"device", "traced"}
		}
		for _, form := range forms {
			switch err := runCase(d, path, form); {
			case err == nil:
				t.Logf("%s passed: %s", form, name)
			case isRefusal(err) && (form == "host" || strings.HasPrefix(name, "test_")):
				t.Logf("%s refused: %s: %v", form, name, err)
			default:
				t.Errorf("%s failed: %s: %v", form, name, err)
			}
		}
	}
}

// isRefusal is what the command reports with status 2, but for a panic that was caught.
func isRefusal(err error) bool {
	var crash runtime.Error
	return fault.IsInput(err) && !errors.As(err, &crash)
}

// runCase gives the inputs to the device, or makes constants of them, which are folded where
// that is worth while. The form "host" also needs every result on the host.
func runCase(d *device.Device, path, form string) error {
	file, err := readFile(path)
	if err != nil {
		return err
	}
	m, err := newModel(path, file)
	if err != nil {
		return err
	}
	inputs, err := readCaseTensors(path, "input", len(m.inputs))
	if err != nil {
		return err
	}
	outputs, err := readCaseTensors(path, "output", len(m.graph.outputs))
	if err != nil {
		return err
	}
	given := data.Fields{}
	for i, name := range m.inputNames() {
		if form == "device" || form == "traced" {
			given[name] = tensorOfConstant(inputs[i])
		} else {
			file.Graph.Node = append(file.Graph.Node, newNode("Constant", nil, name, tensorAttribute("value", inputs[i].proto)))
			file.Graph.Input = slices.DeleteFunc(file.Graph.Input, func(v *onnxpb.ValueInfoProto) bool { return v.GetName() == name })
		}
	}
	m, err = newModel(path, file)
	if err != nil {
		return err
	}
	for _, s := range m.graph.symbols {
		s.decides = s.decides || form == "host"
	}
	net, err := openCase(d, m, given, form == "traced")
	if err != nil {
		return err
	}
	defer net.Close()
	return callAndCompare(net, m, given, outputs, max(toleranceOn(d), roundedCases[filepath.Base(filepath.Dir(path))]))
}

// openCase loads a model as it is, or traces it as the engine does any model that it saves.
func openCase(d *device.Device, m *Model, inputs data.Fields, isTraced bool) (*engine.Net, error) {
	if !isTraced {
		return m.load(d)
	}
	var fields []data.Field
	for name, array := range inputs {
		if array.Dtype() == tensor.Int64 {
			array = dense(array.Shape(), mapSlice(array.Int64s(), func(i int64) int32 { return int32(i) }))
		}
		inputs[name] = array
		fields = append(fields, data.Field{Name: name, DType: array.Dtype().String(), Shape: array.Shape()[1:]})
	}
	set, err := data.FromArrays(fields, inputs)
	if err != nil {
		return nil, err
	}
	predict := func(in engine.Value) engine.Value {
		given := engine.Fields{}
		for name := range inputs {
			given[name] = in.Field(name)
		}
		return engine.Record(m.Apply(in.Graph(), given))
	}
	return engine.NewNet(d, engine.Model{Predict: predict, Task: engine.Embed}, set, engine.Options{})
}

// roundedCases have outputs that were typed in with four decimals. They get the tolerance of ONNX's own runner.
var roundedCases = map[string]float64{"test_averagepool_2d_ceil_last_window_starts_on_pad": 1e-3}

func callAndCompare(net *engine.Net, m *Model, inputs data.Fields, outputs []*constant, tolerance float64) error {
	results, err := net.Call(background, "predict", inputs)
	if err != nil {
		return err
	}
	for i, name := range m.Outputs() {
		tolerance := max(tolerance, halfTolerances[outputs[i].dtype])
		if err := agree(results[name], tensorOfConstant(outputs[i]), tolerance); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func toleranceOn(d *device.Device) float64 {
	return (*backend.Handle)(d).Backend().Info().Precision.Tolerance()
}

// The references round to these types at every step, and origo computes in float32.
var halfTolerances = map[*dtype]float64{float16Type: 2e-3, bfloat16Type: 2e-2}

func readCaseTensors(model, role string, count int) (tensors []*constant, err error) {
	for i := range count {
		contents, err := os.ReadFile(filepath.Join(filepath.Dir(model), "test_data_set_0", fmt.Sprintf("%s_%d.pb", role, i)))
		if err != nil {
			return nil, err
		}
		t := new(onnxpb.TensorProto)
		if err := proto.Unmarshal(contents, t); err != nil {
			return nil, err
		}
		if err := attempt(func() { tensors = append(tensors, newConstant(t.GetName(), t, "")) }); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

func tensorOfConstant(c *constant) *tensor.Dense {
	return tensorOfWords(c.dtype, c.shape, readInto(make([]word, sizeOf(c.shape)), c, func(w word) word { return w }))
}

// agree compares floats by the norm of their difference. All else must be equal, as must infinities and NaN.
func agree(got, want *tensor.Dense, tolerance float64) error {
	if got.Dtype() != want.Dtype() || !slices.Equal(got.Shape(), want.Shape()) {
		return fmt.Errorf("it is %v%v, and should be %v%v", got.Dtype(), got.Shape(), want.Dtype(), want.Shape())
	}
	var difference, norm float64
	for i := range sizeOf(want.Shape()) {
		a, _ := floatAt(got, i)
		b, isFinite := floatAt(want, i)
		if isFinite {
			difference += (a - b) * (a - b)
			norm += b * b
		} else if fmt.Sprint(got.Get(i)) != fmt.Sprint(want.Get(i)) {
			return fmt.Errorf("element %d is %v, and should be %v", i, got.Get(i), want.Get(i))
		}
	}
	if !(math.Sqrt(difference) <= tolerance*math.Sqrt(norm)) {
		return fmt.Errorf("it is off by %.2g of the norm", math.Sqrt(difference/norm))
	}
	return nil
}

func floatAt(t *tensor.Dense, i int) (x float64, isFinite bool) {
	switch t.Dtype() {
	case tensor.Float32:
		x = float64(t.GetF32(i))
	case tensor.Float64:
		x = t.GetF64(i)
	default:
		return 0, false
	}
	return x, math.Abs(x) <= math.MaxFloat64
}
