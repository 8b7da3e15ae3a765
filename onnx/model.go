package onnx

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/onnxpb"
)

// The opsets that are read.
const (
	minOpset = 7
	maxOpset = 27
)

// Model is an ONNX model that has been read and checked. Any number of goroutines may use it.
type Model struct {
	path     string
	opset    int
	graph    *graph
	inputs   []Port
	weights  []*constant // those that are variables of a store
	metadata map[string]string
}

// Port is an input of a model.
type Port struct {
	Name string
	// Type is NumPy's name for the type of the elements, such as "int64".
	Type string
	// Shape has -1 for a dimension that may have any size. It is nil if any rank will do.
	Shape []int
	// DimNames are the names, if any, of those dimensions.
	DimNames []string
	// DecidesShapes says that the graph is built anew for each value of the input.
	DecidesShapes bool
}

func (p Port) String() string {
	if p.Shape == nil {
		return p.Type + " of any shape"
	}
	dims := slices.Clone(p.DimNames)
	for axis, d := range p.Shape {
		switch {
		case d >= 0:
			dims[axis] = strconv.Itoa(d)
		case dims[axis] == "":
			dims[axis] = "?"
		default:
			dims[axis] = printable(dims[axis])
		}
	}
	return p.Type + "[" + strings.Join(dims, " ") + "]"
}

func (p Port) admits(shape []int) bool {
	return p.Shape == nil || slices.EqualFunc(p.Shape, shape, func(want, got int) bool { return want < 0 || want == got })
}

// Open reads an ONNX file. If the model needs ops that are not imported, the error lists them all.
// Weights that are kept in other files, which must be in the same folder or below it, are read as they are used.
func Open(path string) (*Model, error) {
	proto, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return newModel(path, proto)
}

func readFile(path string) (*onnxpb.ModelProto, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fault.Inputf("%s: is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	proto, err := decode(file, info.Size())
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return proto, nil
}

func newModel(path string, proto *onnxpb.ModelProto) (*Model, error) {
	m := &Model{path: path, metadata: map[string]string{}}
	for _, entry := range proto.GetMetadataProps() {
		m.metadata[entry.GetKey()] = entry.GetValue()
	}
	err := attempt(func() {
		if proto.GetGraph() == nil {
			refuse("is not an ONNX model: it has no graph")
		}
		checkOperators(proto.GetGraph())
		m.opset = opsetOf(proto)
		r := &resolver{folder: filepath.Dir(path)}
		m.graph = r.graph(proto.GetGraph(), nil)
		if len(m.graph.outputs) == 0 {
			refuse("the model has no outputs")
		}
		analyse(m.graph, r.symbols)
		m.weights = chooseVariables(r.symbols)
		for _, input := range m.graph.inputs {
			m.inputs = append(m.inputs, portOf(input))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func declaredOpset(proto *onnxpb.ModelProto) (version int64) {
	for _, set := range proto.GetOpsetImport() {
		if isStandard(set.GetDomain()) {
			version = set.GetVersion()
		}
	}
	return version
}

func opsetOf(proto *onnxpb.ModelProto) int {
	version := declaredOpset(proto)
	if version < minOpset || version > maxOpset {
		refuse("the model's opset is %d, and origo reads %d to %d: export it again, or use onnx.version_converter", version, minOpset, maxOpset)
	}
	return int(version)
}

// maxDecidingElements bounds an input whose values are part of the key of a program.
const maxDecidingElements = 1024

func portOf(input *symbol) Port {
	p := declaredPort(input.name, input.declared)
	p.Type = input.dtype().name
	p.DecidesShapes = input.decides
	p.checkSize(mapSlice(p.Shape, func(size int) int { return max(1, size) }))
	return p
}

func (p Port) checkSize(shape []int) {
	if sizeOf(shape) > maxDecidingElements && p.DecidesShapes {
		refuse("the values of the input %q decide a shape or a branch, which is allowed only for an input of at most %d elements", p.Name, maxDecidingElements)
	}
}

// Inputs describes the inputs, in the file's order. One that has an initializer is a weight, and is left out.
func (m *Model) Inputs() []Port {
	ports := slices.Clone(m.inputs)
	for i, p := range ports {
		ports[i].Shape = slices.Clone(p.Shape)
		ports[i].DimNames = slices.Clone(p.DimNames)
	}
	return ports
}

// Outputs names the outputs, in the file's order.
func (m *Model) Outputs() (names []string) {
	for _, output := range m.graph.outputs {
		names = append(names, output.name)
	}
	return names
}

// Metadata is the text that the file holds under a key, or "".
func (m *Model) Metadata(key string) string { return m.metadata[key] }

// Node is one step of a model's graph. An input or an output that is left out has the name "".
type Node struct {
	Op, Name        string
	Inputs, Outputs []string
}

// Nodes lists the main graph, in the file's order, without its constants.
func (m *Model) Nodes() (nodes []Node) {
	for _, n := range m.graph.nodes {
		nodes = append(nodes, Node{n.GetOpType(), n.GetName(), slices.Clone(n.GetInput()), slices.Clone(n.GetOutput())})
	}
	return nodes
}
