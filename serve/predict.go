package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/readout"
	"github.com/origo/origo/models"
)

// predictRequest is the JSON of POST /predict. It has one of the first four.
type predictRequest struct {
	Rows   json.RawMessage `json:"rows"`
	Lines  json.RawMessage `json:"lines"`
	Series json.RawMessage `json:"series"`
	Inputs json.RawMessage `json:"inputs"`
	// Top is how many items to recommend to each user.
	Top int `json:"top"`
}

const defaultTop = 10

// usage says what the body of POST /predict is for the model.
func (m *Model) usage() string {
	switch m.info.Schema.Kind {
	case data.Images:
		return "an image file as the whole body, as from curl --data-binary @FILE"
	case data.Table:
		return `JSON such as {"rows": [{"column": value}]}`
	case data.Lines, data.Pairs, data.Text:
		return `JSON such as {"lines": ["text"]}`
	case data.Series:
		return `a CSV file as the whole body, or JSON such as {"series": [{"column": value}]}`
	case data.Ratings:
		return `a CSV file as the whole body, or JSON such as {"rows": [{"user": "ann", "item": "7", "rating": 4}], "top": 10}`
	}
	return fmt.Sprintf(`JSON such as {"inputs": {"name": nested lists}}, with the names %q`, m.inputNames())
}

func (m *Model) errUsage() error { return fault.Inputf("the model takes %s", m.usage()) }

// predict goes by the body itself, since curl calls any body a form.
func (h *handler) predict(c *client, body []byte) (err error) {
	a := &answer{buffer: lease{from: h.answers}, speller: readout.Speller{Limit: h.limits.Body, TooLarge: tooLarge("the answer", h.limits.Body)}}
	defer a.buffer.end()
	kind := h.info.Schema.Kind
	switch {
	case isObject(jsonOf(body)):
		err = h.predictJSON(c.ctx, a, jsonOf(body))
	case len(body) == 0 || isList(jsonOf(body)) || bytes.HasPrefix(body, []byte("--")): // the last is a multipart form
		err = h.errUsage()
	case kind == data.Images:
		err = h.predictImage(c.ctx, a, body)
	case kind == data.Series || kind == data.Ratings:
		err = h.predictCSV(c.ctx, a, csvFile{content: body}, defaultTop)
	default:
		err = h.errUsage()
	}
	if err != nil {
		return err
	}
	return a.send(c)
}

// batchMemory is what so many items take once they are encoded.
func (m *Model) batchMemory(items int) (memory int64) {
	for _, port := range m.signature.Inputs {
		if !m.net.Imported() {
			memory += int64(items) * int64(ir.Shape(port.Shape[1:]).Len()) * bytesPerNumber
		}
	}
	return memory
}

func (h *handler) predictJSON(ctx context.Context, a *answer, text []byte) error {
	request := predictRequest{Top: defaultTop}
	var file csvFile
	memory := int64(len(text))*bytesPerJSONByte + int64(min(len(text), maxRowBytes))*bytesPerTextByte + h.batchMemory(batchItems)
	err := h.reserving(ctx, memory, func() (err error) {
		if err := unmarshal(text, &request); err != nil {
			return err
		}
		file, err = h.dispatch(ctx, a, request)
		request = predictRequest{Top: request.Top}
		return err
	})
	if err != nil || file.content == nil {
		return err
	}
	// A file needs more memory, and to wait for that while holding some could deadlock.
	return h.predictCSV(ctx, a, file, request.Top)
}

// dispatch answers a request, or else gives the CSV file that it amounts to.
func (h *handler) dispatch(ctx context.Context, a *answer, r predictRequest) (file csvFile, err error) {
	schema := h.info.Schema
	given := 0
	for _, value := range []json.RawMessage{r.Rows, r.Lines, r.Series, r.Inputs} {
		given += min(1, len(value))
	}
	switch {
	case given > 1:
		return file, fault.Inputf(`give only one of "rows", "lines", "series" and "inputs"`)
	case r.Inputs != nil:
		return file, h.predictInputs(ctx, a, r.Inputs)
	case r.Rows != nil && schema.Kind == data.Table:
		return file, h.predictList(ctx, a, "rows", r.Rows, h.encodeRow)
	case r.Lines != nil && (schema.Kind == data.Lines || schema.Kind == data.Pairs):
		return file, h.predictList(ctx, a, "lines", r.Lines, h.encodeJSONLine)
	case r.Lines != nil && schema.Kind == data.Text:
		return file, h.predictSymbols(ctx, a, r.Lines)
	case r.Series != nil && schema.Kind == data.Series:
		return csvOf(schema, "series", r.Series)
	case r.Rows != nil && (schema.Kind == data.Series || schema.Kind == data.Ratings):
		return csvOf(schema, "rows", r.Rows)
	}
	return file, h.errUsage()
}

func (m *Model) encodeRow(object json.RawMessage) (*tensor.Dense, error) {
	cells, _, err := rowOf(m.info.Schema, object)
	if err != nil {
		return nil, err
	}
	return m.info.Schema.EncodeRow(cells)
}

var errNoLine = fault.Inputf("a line must be text, in quotes")

func (m *Model) encodeJSONLine(value json.RawMessage) (*tensor.Dense, error) {
	line, isText := textOf(value)
	if !isText {
		return nil, errNoLine
	}
	return m.encodeLine(line)
}

// items are those of a request, which are encoded as they are needed.
type items struct {
	count  int
	name   func(i int) string
	encode func(i int) (data.Fields, error)
}

func indexed(key string) func(int) string {
	return func(i int) string { return fmt.Sprintf("%s[%d]", key, i) }
}

// onlyInput names the encoded items of a model with one input.
func (m *Model) onlyInput(batch *tensor.Dense, err error) (data.Fields, error) {
	return data.Fields{m.inputNames()[0]: batch}, err
}

// eachItem predicts a job at a time, so that a long request neither holds much memory nor delays the
// others. use gets the item's index in the request, and the outputs that have it at another index.
func (m *Model) eachItem(ctx context.Context, all items, use func(item int, outputs data.Fields, main *tensor.Dense, i int) error) error {
	for from := 0; from < all.count; from += batchItems {
		encoded := make([]data.Fields, min(batchItems, all.count-from))
		for i := range encoded {
			err := m.decode(ctx, func() (err error) {
				encoded[i], err = all.encode(from + i)
				return err
			})
			if err != nil {
				return fmt.Errorf("%s: %w", all.name(from+i), err)
			}
		}
		outputs, err := m.predictBatched(ctx, joinFields(encoded))
		if err != nil {
			return err
		}
		main := outputs[m.info.Output]
		if main != nil {
			main = asFloat32(main)
		}
		for i := range encoded {
			if err := m.decode(ctx, func() error { return use(from+i, outputs, main, i) }); err != nil {
				return fmt.Errorf("%s: %w", all.name(from+i), err)
			}
		}
	}
	return nil
}

// predictItems gives each item an entry.
func (m *Model) predictItems(ctx context.Context, a *answer, all items) error {
	return m.eachItem(ctx, all, func(_ int, outputs data.Fields, main *tensor.Dense, i int) error {
		e, err := a.speller.Entry(m.info, outputs, main, i)
		if err != nil {
			return err
		}
		return a.add(e)
	})
}

func (m *Model) predictList(ctx context.Context, a *answer, key string, list json.RawMessage, encode func(json.RawMessage) (*tensor.Dense, error)) error {
	values, err := itemsOf(key, list)
	if err != nil {
		return err
	}
	return m.predictItems(ctx, a, items{len(values), indexed(key), func(i int) (data.Fields, error) { return m.onlyInput(encode(values[i])) }})
}

func (m *Model) predictImage(ctx context.Context, a *answer, file []byte) error {
	pixels := pixelsOf(file)
	if pixels > maxPixels {
		return overLimit("the image has %d pixels, and the limit is %d: scale it down", pixels, maxPixels)
	}
	name := func(int) string { return "the body" }
	encode := func(int) (data.Fields, error) { return m.onlyInput(m.info.Schema.EncodeImage(bytes.NewReader(file))) }
	// Decoding copies the file.
	memory := pixels*bytesPerPixel + 4*int64(len(file)) + m.batchMemory(1)
	return m.reserving(ctx, memory, func() error { return m.predictItems(ctx, a, items{1, name, encode}) })
}

func (h *handler) predictInputs(ctx context.Context, a *answer, inputs json.RawMessage) error {
	arrays, err := h.parseInputs(inputs)
	if err != nil {
		return err
	}
	if h.net.Imported() {
		return h.predictImported(ctx, a, arrays)
	}
	count, err := h.countItems(arrays)
	if err != nil {
		return err
	}
	return h.predictItems(ctx, a, items{count, indexed("inputs"), func(i int) (data.Fields, error) { return h.encodeItem(arrays, i) }})
}

// predictImported gives one entry for the whole request. It joins no batch, since
// nothing says that the model's first axes count items, or that it keeps them apart.
func (h *handler) predictImported(ctx context.Context, a *answer, arrays map[string]array) (err error) {
	inputs := data.Fields{}
	for _, name := range h.inputNames() {
		inputs[name], err = arrays[name].tensorFor(h.signature.Inputs[name])
		if err != nil {
			return fmt.Errorf("the input %q: %w", name, err)
		}
	}
	return h.withNet(ctx, func(net *engine.Net) error {
		net.LimitPrograms(h.limits.Program)
		defer net.LimitPrograms(0)
		outputs, err := net.Call(ctx, "predict", inputs)
		if err != nil {
			return err
		}
		var e readout.Entry
		if len(outputs) == 1 {
			e.Prediction, err = a.speller.Nested(outputs[h.info.Output], 0, 0)
		} else {
			e.Prediction, err = a.speller.ByName(outputs, 0, 0)
		}
		if err != nil {
			return err
		}
		return a.add(e)
	})
}

// predictSymbols gives the likeliest symbol after each text.
func (m *Model) predictSymbols(ctx context.Context, a *answer, list json.RawMessage) error {
	values, err := itemsOf("lines", list)
	if err != nil {
		return err
	}
	for i, value := range values {
		if err := m.predictSymbol(ctx, a, value); err != nil {
			return fmt.Errorf("lines[%d]: %w", i, err)
		}
	}
	return nil
}

func (m *Model) predictSymbol(ctx context.Context, a *answer, value json.RawMessage) error {
	if len(value) > maxPromptBytes {
		return tooLarge("it", maxPromptBytes)
	}
	prompt, isText := textOf(value)
	if !isText {
		return errNoLine
	}
	var next strings.Builder
	err := m.withNet(ctx, func(net *engine.Net) error {
		_, err := models.Stream(ctx, &next, net, models.SampleOptions{Prompt: prompt, Count: 1})
		return err
	})
	if err != nil {
		return err
	}
	return a.add(readout.Entry{Prediction: readout.Marshal(next.String())})
}
