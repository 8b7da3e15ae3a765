package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"

	"google.golang.org/protobuf/proto"

	"github.com/origo/origo/internal/onnxpb"
)

// wantLines looks for each line in a text, whatever spaces align its columns.
func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	words := " " + strings.Join(strings.Fields(text), " ") + " "
	for _, line := range lines {
		if !strings.Contains(words, " "+line+" ") {
			t.Errorf("%q is not in\n%s", line, text)
		}
	}
}

func TestInspectFollowsARunToItsEnd(t *testing.T) {
	workspace(t)
	trained := parse[result](t, origo(t, "train lenet --data photos --device cpu --steps 2 --out run --json"))
	in := parse[inspection](t, origo(t, "inspect run --json"))
	sum := 0
	for _, l := range in.Layers {
		sum += l.Parameters
	}
	if in.State != finished || in.Parameters != trained.Parameters || sum != in.Parameters || fmt.Sprint(in.Results) != fmt.Sprint(trained.Metrics) {
		t.Errorf("got %+v, and train gave %+v", in, trained)
	}
	// Pooling halves 18, and the second convolution takes 4 off that.
	wantLines(t, origo(t, "inspect run"), "conv1 [? 18 18 6] 156 weight[6 1 5 5], bias[6] conv2 [? 5 5 16] 2416", "fc3 [? 3] 255",
		"input inputs uint8[? 18 18 1]", "output prediction float32[? 3]", `classes 3: "=middle" "bottom" "top"`,
		fmt.Sprintf("test error %.2f%%", 100*trained.Metrics["test_error"]))
	if file := parse[inspection](t, origo(t, "inspect run/model.safetensors --json")); file.State != "" || fmt.Sprint(file.Layers) != fmt.Sprint(in.Layers) {
		t.Errorf("the file alone gives %+v", file)
	}

	// While a run takes more epochs, its folder holds the former model, and at the end the former result.
	former := readAll(t, "run/model.safetensors")
	origo(t, "train lenet --data photos --device cpu --steps 3 --out run --resume")
	check(t, os.WriteFile("run/model.safetensors", former, 0o666))
	if in := parse[inspection](t, origo(t, "inspect run --json")); in.State != unfinished || in.Steps != 2 || in.Results != nil {
		t.Errorf("got %+v", in)
	}
	check(t, os.Remove("run/model.safetensors"))
	wantLines(t, origo(t, "inspect run"), "fc3 [? 3] 255", "steps 3 run unfinished last epoch train 3: loss")
	check(t, os.Remove("run/checkpoint.safetensors"))
	wantLines(t, origo(t, "inspect run"), "run unfinished last epoch train 3: loss")

	check(t, os.WriteFile("text.onnx", []byte("no model"), 0o666))
	for path, want := range map[string]string{"photos": "not a run folder", "text.txt": "not a safetensors file", "text.onnx": "not an ONNX model", "nothing": "no such file"} {
		if got := origoIn(t.Context(), "inspect "+path); got.status != exitBadInput || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

// saveONNX writes a model of one node, with the input x [N,3] and the weight w [3,2].
func saveONNX(t *testing.T, op, output string) {
	float := new(int32(onnxpb.TensorProto_FLOAT))
	declare := func(name string, width int64) []*onnxpb.ValueInfoProto {
		shape := &onnxpb.TensorShapeProto{Dim: []*onnxpb.TensorShapeProto_Dimension{{}, {Value: &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: width}}}}
		kind := &onnxpb.TypeProto_TensorType{TensorType: &onnxpb.TypeProto_Tensor{ElemType: float, Shape: shape}}
		return []*onnxpb.ValueInfoProto{{Name: &name, Type: &onnxpb.TypeProto{Value: kind}}}
	}
	contents, err := proto.Marshal(&onnxpb.ModelProto{
		ProducerName: &output, OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: new(int64(18))}},
		Graph: &onnxpb.GraphProto{
			Input: declare("x", 3), Output: declare(output, 2),
			Initializer: []*onnxpb.TensorProto{{Name: new("w"), DataType: float, Dims: []int64{3, 2}, FloatData: make([]float32, 6)}},
			Node:        []*onnxpb.NodeProto{{OpType: &op, Input: []string{"x", "w"}, Output: []string{output}}},
		},
	})
	check(t, err)
	check(t, os.WriteFile("m.onnx", contents, 0o666))
}

func TestInspectDescribesAnONNXFileThatCannotBeImportedToo(t *testing.T) {
	t.Chdir(t.TempDir())
	for op, isRefused := range map[string]bool{"MatMul": false, "Sorcery": true} {
		saveONNX(t, op, "y")
		wantLines(t, origo(t, "inspect m.onnx"), "y "+op+" 6 w[3 2]", "opset 18 parameters 6 input x float32[? 3] output y float32[? 2]")
		if in := parse[inspection](t, origo(t, "inspect m.onnx --json")); (in.Refusal != "") != isRefused || isRefused && !strings.Contains(in.Refusal, op) {
			t.Errorf("%s: the refusal is %q", op, in.Refusal)
		}
	}
}

func TestNamesInAFileSendNoControlCharacters(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "é\x1b[1m\u009b\x7f\r\t\n\u202e"
	saveONNX(t, name, name)
	for line, want := range map[string]string{"inspect m.onnx": `é\u001b[1m`, "inspect m.onnx --json": `é\u001b[1m`, "inspect \x1b[1m": `\u001b[1m`} {
		got := origoIn(t.Context(), line)
		text := got.stdout + got.stderr
		if !strings.Contains(text, want) || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%q: got %q", line, text)
		}
	}
	if in := parse[inspection](t, origo(t, "inspect m.onnx --json")); in.Outputs[0].Name != name {
		t.Errorf("JSON has changed the name to %q", in.Outputs[0].Name)
	}
}
