// Package serve runs a trained model inside a Go program, from any number of goroutines,
// or over HTTP with [NewHandler]. It takes inputs as the training data had them, and
// applies the preprocessing that the model was saved with. On the CPU it needs no cgo.
package serve

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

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

// An encoder turns a call's inputs into a batch.
type encoder func() (*tensor.Dense, error)

// one predicts an item whose decoding needs so much memory, in a batch with those of other calls.
func (m *Model) one(memory int64, encode encoder) (Prediction, error) {
	ctx := context.Background()
	var outputs data.Fields
	err := m.reserving(ctx, memory, func() (err error) {
		outputs, err = m.predictEncoded(ctx, encode)
		return err
	})
	if err != nil {
		return Prediction{}, err
	}
	if m.info.Output == "" {
		return Prediction{}, fault.Inputf("the model has several outputs, so name one of %q to PredictFields", m.signature.Outputs)
	}
	r, err := readout.Item(m.info, asFloat32(outputs[m.info.Output]), 0)
	p := Prediction{Text: r.Text, Values: r.Values, Numbers: r.Numbers}
	if len(r.Classes) == 1 {
		p.Class = r.Classes[0]
	}
	return p, err
}

// many predicts a batch of so many numbers. It gives each item's Values, and a regressor's Numbers.
func (m *Model) many(size int, encode encoder) (values *tensor.Dense, numbers []float64, err error) {
	err = m.with(context.Background(), int64(size)*bytesPerNumber, func(net *engine.Net) error {
		batch, err := encode()
		if err != nil {
			return err
		}
		values, err = net.Predict(batch)
		return err
	})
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
	return m.one(pixelsOf(file)*bytesPerPixel, func() (*tensor.Dense, error) { return m.info.Schema.EncodeImage(bytes.NewReader(file)) })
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
	return m.one(int64(min(len(text), maxLineBytes))*bytesPerTextByte, func() (*tensor.Dense, error) { return m.encodeLine(text) })
}

func (m *Model) encodeLine(text string) (*tensor.Dense, error) {
	if len(text) > maxLineBytes && m.info.Schema.Kind == data.Pairs {
		return nil, tooLarge("the text", maxLineBytes)
	}
	return m.info.Schema.EncodeLine(truncated(text, maxLineBytes))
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
	err = m.with(ctx, 0, func(net *engine.Net) error {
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

func asFloat32(t *tensor.Dense) *tensor.Dense {
	if t.Dtype() == tensor.Float32 {
		return t
	}
	floats := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(t.Shape()...))
	values := floats.Float32s()
	for i, v := range t.Int32s() {
		values[i] = float32(v)
	}
	return floats
}
