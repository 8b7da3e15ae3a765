// Package serve runs a trained model inside a Go program, on the CPU, from any
// number of goroutines. It takes inputs as the training data had them, and
// applies the preprocessing that the model was saved with. It needs no cgo.
package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

// Model is a loaded model. Its methods are safe for concurrent use. A call runs
// on its own goroutine's core, and at most GOMAXPROCS decode and compute at once,
// on one copy of the weights. Their decoded inputs share 512 MiB, and one that
// needs more is decoded alone. A call that waits holds only the bytes that it was given.
type Model struct {
	info    engine.Info
	cpu     *device.Device
	weights *engine.Net
	idle    chan *engine.Net
	memory  *semaphore.Weighted // bytes of decodingBudget
	closing sync.Once
}

// Load opens a model.safetensors, or the folder of a finished run.
func Load(path string) (*Model, error) {
	return open(func(cpu *device.Device) (*engine.Net, error) { return engine.Load(cpu, path) })
}

// LoadFS opens a model file in a file system, such as an [embed.FS].
func LoadFS(fsys fs.FS, name string) (*Model, error) {
	return open(func(cpu *device.Device) (*engine.Net, error) { return engine.LoadFS(cpu, fsys, name) })
}

func open(load func(*device.Device) (*engine.Net, error)) (*Model, error) {
	cpu, err := device.Open("cpu", device.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	weights, err := load(cpu)
	if err != nil {
		return nil, errors.Join(err, cpu.Close())
	}
	m := &Model{info: weights.Info(), cpu: cpu, weights: weights, idle: make(chan *engine.Net, runtime.GOMAXPROCS(0))}
	m.memory = semaphore.NewWeighted(decodingBudget)
	for range cap(m.idle) {
		fork, err := weights.Fork()
		if err != nil {
			return nil, errors.Join(err, cpu.Close())
		}
		m.idle <- fork
	}
	return m, nil
}

// Info describes the model. Info().Schema.Classes names a classifier's outputs.
func (m *Model) Info() engine.Info { return m.info }

// Close waits for the calls in progress, and frees the model. Later calls fail.
func (m *Model) Close() (err error) {
	m.closing.Do(func() {
		for range cap(m.idle) {
			(<-m.idle).Close()
		}
		close(m.idle)
		m.weights.Close()
		err = m.cpu.Close()
	})
	return err
}

// An encoder turns a call's inputs into a batch.
type encoder func() (*tensor.Dense, error)

// with waits for so many bytes of the budget and for a core, and lends that core's net.
func (m *Model) with(memory int64, use func(*engine.Net) error) error {
	defer m.reserve(memory)()
	net, open := <-m.idle
	if !open {
		return errors.New("the model is closed")
	}
	defer func() { m.idle <- net }()
	return use(net)
}

// run encodes and predicts, within the bounds of with.
func (m *Model) run(memory int64, encode encoder) (outputs *tensor.Dense, err error) {
	err = m.with(memory, func(net *engine.Net) error {
		batch, err := encode()
		if err != nil {
			return err
		}
		outputs, err = net.Predict(batch)
		return err
	})
	return outputs, err
}

// Prediction is the result for one item.
type Prediction struct {
	// Class is a classifier's likeliest class, unless it classifies each pixel or step.
	Class string `json:"class,omitempty"`
	// Text is what a model of pairs decodes.
	Text string `json:"text,omitempty"`
	// Values are the probability of each class, the numeric targets in their own
	// units, the numbers of decoded symbols, or an unsupervised model's features.
	Values []float32 `json:"values"`
	// Numbers are the numeric targets again. They keep the digits that float32
	// loses of a target such as a timestamp.
	Numbers []float64 `json:"numbers,omitempty"`
}

// one is run for a batch of one item.
func (m *Model) one(memory int64, encode encoder) (Prediction, error) {
	outputs, err := m.run(memory, encode)
	if err != nil {
		return Prediction{}, err
	}
	r, err := readout.Item(m.info, outputs, 0)
	p := Prediction{Text: r.Text, Values: r.Values, Numbers: r.Numbers}
	if len(r.Classes) == 1 {
		p.Class = r.Classes[0]
	}
	return p, err
}

// many is run for a batch of so many numbers. It gives each item's Values, and a regressor's Numbers.
func (m *Model) many(size int, encode encoder) (values *tensor.Dense, numbers []float64, err error) {
	values, err = m.run(int64(size)*bytesPerNumber, encode)
	if err != nil {
		return nil, nil, err
	}
	for i := range values.Shape()[0] {
		r, err := readout.Item(m.info, values, i)
		if err != nil {
			return nil, nil, fmt.Errorf("item %d: %w", i, err)
		}
		numbers = append(numbers, r.Numbers...)
	}
	return values, numbers, nil
}

// PredictImage predicts from an image file of up to 256 MiB, and as many pixels as training reads.
func (m *Model) PredictImage(r io.Reader) (Prediction, error) {
	file, err := readAtMost("the image", r, maxImageBytes)
	if err != nil {
		return Prediction{}, err
	}
	return m.one(decodedSize(file), func() (*tensor.Dense, error) { return m.info.Schema.EncodeImage(bytes.NewReader(file)) })
}

// PredictRow predicts from a table's row of up to 16 MiB, given as the text of each
// cell by the name of its column. "" is a missing value.
func (m *Model) PredictRow(cells map[string]string) (Prediction, error) {
	size := 0
	for name, cell := range cells {
		size += len(name) + len(cell)
	}
	if size > maxTableBytes {
		return Prediction{}, tooLarge("the row", maxTableBytes)
	}
	return m.one(int64(size)*bytesPerTextByte, func() (*tensor.Dense, error) { return m.info.Schema.EncodeRow(cells) })
}

// PredictLine classifies a line of text by its first MiB, or decodes the target of a source.
func (m *Model) PredictLine(text string) (Prediction, error) {
	if len(text) > maxLineBytes && m.info.Schema.Kind == data.Pairs {
		return Prediction{}, tooLarge("the text", maxLineBytes)
	}
	text = truncated(text, maxLineBytes)
	return m.one(int64(len(text))*bytesPerTextByte, func() (*tensor.Dense, error) { return m.info.Schema.EncodeLine(text) })
}

// Predict gives the float32 [Prediction.Values] of each item along the first axis
// of inputs. Those are uint8, int32, float32 or float64, with the meaning that
// [data.Schema.EncodeNumbers] gives them.
func (m *Model) Predict(inputs *tensor.Dense) (*tensor.Dense, error) {
	if inputs == nil || inputs.Dims() == 0 || inputs.DataOrder().IsColMajor() {
		return nil, fault.Inputf("the inputs must be a row-major tensor with an axis of items")
	}
	schema := m.info.Schema
	if item := inputs.Shape()[1:]; len(item) > 1 && !slices.Equal(withoutOnes(item), withoutOnes(schema.Shape)) {
		return nil, fault.Inputf("the model takes items of shape %v, not %v", schema.Shape, []int(item))
	}
	values, _, err := m.many(inputs.Size(), func() (*tensor.Dense, error) { return encodeTensor(schema, inputs) })
	return values, err
}

func encodeTensor(schema data.Schema, inputs *tensor.Dense) (*tensor.Dense, error) {
	// A program may have trained on integers, and then there is nothing to encode.
	isWhole := inputs.Dtype() == tensor.Uint8 || inputs.Dtype() == tensor.Int32
	if isWhole && schema.Kind == data.Arrays && schema.Scales == nil {
		return inputs, nil
	}
	inputs = inputs.Materialize().(*tensor.Dense)
	var values []float64
	switch inputs.Dtype() {
	case tensor.Uint8:
		values = asFloat64(inputs.Uint8s())
	case tensor.Int32:
		values = asFloat64(inputs.Int32s())
	case tensor.Float32:
		values = asFloat64(inputs.Float32s())
	case tensor.Float64:
		values = inputs.Float64s()
	default:
		return nil, fault.Inputf("the inputs are %v, and must be uint8, int32, float32 or float64", inputs.Dtype())
	}
	return schema.EncodeNumbers(values, inputs.Shape()[0])
}

// PredictFields is for a model with several inputs or outputs, or for its hidden values. It is
// [engine.Net.Call] of "predict": arrays go in and come out as they are, and scores stay scores.
func (m *Model) PredictFields(ctx context.Context, inputs data.Fields, outputs ...string) (results data.Fields, err error) {
	err = m.with(0, func(net *engine.Net) error {
		results, err = net.Call(ctx, "predict", inputs, outputs...)
		return err
	})
	return results, err
}

// PredictMatrix is [Model.Predict] for a matrix, with an item in each row. Numeric
// targets have the precision of [Prediction.Numbers].
func (m *Model) PredictMatrix(inputs mat.Matrix) (*mat.Dense, error) {
	if v := reflect.ValueOf(inputs); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fault.Inputf("the inputs must be a matrix with an item in each row, and are nil")
	}
	rows, columns := inputs.Dims()
	values, numbers, err := m.many(rows*columns, func() (*tensor.Dense, error) {
		cells := make([]float64, rows*columns)
		for i := range cells {
			cells[i] = inputs.At(i/columns, i%columns)
		}
		return m.info.Schema.EncodeNumbers(cells, rows)
	})
	if err != nil {
		return nil, err
	}
	if numbers == nil {
		numbers = asFloat64(values.Float32s())
	}
	return mat.NewDense(rows, len(numbers)/rows, numbers), nil
}

func withoutOnes(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(d int) bool { return d == 1 })
}

func asFloat64[T uint8 | int32 | float32](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}
