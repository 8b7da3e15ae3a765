package onnx

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestTheDocsListTheOps(t *testing.T) {
	page, err := os.ReadFile("../docs/import.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Ops\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\| [a-z ]+ \| (.*) \|$`).FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.Split(row[1], ", ")...)
	}
	for name := range operators {
		if !slices.Contains(listed, name) {
			t.Errorf("%s is not listed", name)
		}
	}
	if len(listed) != len(operators) {
		t.Errorf("%d ops are listed, and %d imported", len(listed), len(operators))
	}
}

func TestAllThatIsMissingIsListed(t *testing.T) {
	custom := newNode("Relu", names{"x"}, "a")
	custom.Domain = new("com.example")
	_, err := Open(save(t, newGraph(
		declared("x", floats, 2), custom, newNode("Det", names{"x"}, "b"), newNode("Det", names{"x"}, "c"),
		newNode("Relu", names{"x"}, "d", intAttribute("slope", 1)), newNode("\x1b[2J", names{"x"}, "e"),
		newNode("If", names{"x"}, "y", graphAttribute("then_branch", newGraph(newNode("DFT", names{"x"}, "f")))),
	)))
	expectRefusal(t, err, `does not import: DFT, Det, Relu with slope, \x1b[2J, com.example.Relu`)
}

// allocated is the memory that work asks the heap for, in MB.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

func TestEveryCutOfAFileIsRefused(t *testing.T) {
	whole := encode(t, chooser())
	for length := range len(whole) {
		if _, err := parse(whole[:length]); err == nil {
			t.Errorf("the first %d of %d bytes are taken for a model", length, len(whole))
		}
	}
}

func parse(contents []byte) (*Model, error) {
	file, err := decode(bytes.NewReader(contents), int64(len(contents)))
	if err != nil {
		return nil, err
	}
	return newModel(filepath.Join("no such folder", "model.onnx"), file)
}

func TestOversizedFilesAreRefusedInLittleMemory(t *testing.T) {
	const graphField, nodeField = 7, 1
	nest := func(field protowire.Number, inner []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), inner)
	}
	deep := newGraph()
	for range 30 {
		deep = newGraph(newNode("If", nil, "y", graphAttribute("then_branch", deep)))
	}
	for want, c := range map[string]struct {
		head []byte
		size int64 // to which it is lengthened with a hole
	}{
		"larger than the 2 GiB": {nil, 1 << 31},
		"cut short, at byte 0":  {protowire.AppendVarint(protowire.AppendTag(nil, graphField, protowire.BytesType), 2e9), 1e9},
		"damaged":               {encode(t, chooser()), 1e9},
		"is over the limit":     {nest(graphField, bytes.Repeat(nest(nodeField, nil), 2*maxMessages)), 0},
		"levels of nesting":     {encode(t, deep), 0},
		"does not hold":         {encode(t, newGraph(floatTensor("w", []float32{1}, 1<<30))), 0},
		"2^31 elements":         {encode(t, newGraph(floatTensor("w", nil, 1<<32, 1<<32))), 0},
	} {
		path := writeFile(t, t.TempDir(), "model.onnx", c.head)
		must(t, os.Truncate(path, max(c.size, int64(len(c.head)))))
		var err error
		if used := allocated(func() { _, err = Open(path) }); used > 4 {
			t.Errorf("%s: it took %d MB", want, used)
		}
		expectRefusal(t, err, want)
	}
}

func TestGraphsThatCannotBeBuiltAreRefused(t *testing.T) {
	x := declared("x", floats, 2)
	forever := newGraph(declared("i", longs), declared("on", onnxpb.TensorProto_BOOL), declared("v", floats, 2))
	forever.Output = []*onnxpb.ValueInfoProto{forever.Input[1], forever.Input[2]}
	for want, parts := range map[string][]proto.Message{
		"depends on its own result": {x, newNode("Relu", names{"y"}, "a"), newNode("Relu", names{"a"}, "y")},
		"which nothing defines":     {x, newNode("Relu", names{"a"}, "y")},
		"given to two values":       {x, newNode("Relu", names{"x"}, "y"), newNode("Abs", names{"x"}, "y")},
		"input 2 is missing":        {x, newNode("Add", names{"x"}, "y")},
		"with its loops unrolled":   {x, newNode("Loop", names{"", "", "x"}, "y", graphAttribute("body", forever))},
		`the values that Softmax "a" computes`: {
			x, newNode("Softmax", names{"x"}, "a"), newNode("Reshape", names{"x", "a"}, "y"),
		},
		"at most 1024 elements": {declared("x", longs, 2000), newNode("ReduceMax", names{"x"}, "a"), newNode("Reshape", names{"x", "a"}, "y")},
		`MatMul "y" follows an op whose shape depends on the data`: {
			x, newNode("NonZero", names{"x"}, "a"), newNode("MatMul", names{"a", "a"}, "y"),
		},
		"elements of shapes and constants": {
			x, intTensor("size", []int64{1 << 30}, 1), newNode("ConstantOfShape", names{"size"}, "a"), newNode("Reshape", names{"x", "a"}, "y"),
		},
	} {
		net, err := Load(testdevice.CPU(t, 1), save(t, newGraph(parts...)))
		if err == nil {
			_, err = net.Predict(vector[float32](1, 2))
			net.Close()
		}
		expectRefusal(t, err, want)
	}
}

func TestExternalDataStaysInTheModelsFolder(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "model")
	must(t, os.MkdirAll(filepath.Join(folder, "weights"), 0o700))
	raw := binary.LittleEndian.AppendUint32(make([]byte, 4), math.Float32bits(7))
	private := writeFile(t, outer, "private", raw)
	writeFile(t, folder, "weights/w.data", raw)
	must(t, os.Symlink(private, filepath.Join(folder, "link")))
	must(t, os.Symlink("..", filepath.Join(folder, "up")))

	withData := func(location string, offset int64) string {
		w := floatTensor("w", nil, 1)
		w.DataLocation = onnxpb.TensorProto_EXTERNAL.Enum()
		w.ExternalData = []*onnxpb.StringStringEntryProto{
			{Key: new("location"), Value: &location}, {Key: new("offset"), Value: new(fmt.Sprint(offset))},
		}
		return writeFile(t, folder, "model.onnx", encode(t, newGraph(declared("x", floats, 1), w, newNode("Mul", names{"x", "w"}, "y"))))
	}
	expect(t, mustLoad(t, withData("weights/w.data", 4)), data.Fields{"x": vector[float32](2)}, "y", vector[float32](14))
	for _, location := range []string{"../private", "weights/../../private", private, "link", "up/private", "absent", ""} {
		_, err := Open(withData(location, 4))
		expectRefusal(t, err, "within the model's folder")
	}
	for _, offset := range []int64{5, -1, math.MaxInt64} {
		_, err := Open(withData("weights/w.data", offset))
		expectRefusal(t, err, "may be cut short")
	}
}
