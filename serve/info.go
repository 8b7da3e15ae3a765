package serve

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// description is the answer to GET /info. It leaves out what a schema keeps of the training data's cells and words.
type description struct {
	Model      string           `json:"model"`
	Task       engine.Task      `json:"task"`
	Kind       data.Kind        `json:"kind,omitempty"`
	Parameters int              `json:"parameters"`
	Takes      string           `json:"takes"`
	Columns    []column         `json:"columns,omitempty"`
	Classes    []string         `json:"classes,omitempty"`
	Inputs     map[string]input `json:"inputs"`
	Outputs    []string         `json:"outputs"`
	Limits     struct {
		BodyBytes int     `json:"body_bytes"`
		Queue     int     `json:"queue"`
		Seconds   float64 `json:"seconds"`
		Items     int     `json:"items"`
		Pixels    int     `json:"pixels"`
	} `json:"limits"`
}

type column struct {
	Name string `json:"name"`
	As   string `json:"as"`
}

type input struct {
	DType string `json:"dtype"`
	// Shape has -1 where any size will do.
	Shape []int `json:"shape"`
}

func (h *handler) describe() description {
	info := h.info
	d := description{
		Model: info.Name, Task: info.Task, Kind: info.Schema.Kind, Parameters: info.Parameters,
		Takes: h.usage(), Inputs: map[string]input{}, Outputs: h.signature.Outputs,
	}
	for _, c := range info.Schema.Columns {
		d.Columns = append(d.Columns, column{c.Name, string(c.As)})
	}
	if info.Classifier && info.Schema.Kind != data.Text {
		d.Classes = info.Schema.Classes
	}
	for name, port := range h.signature.Inputs {
		shape := []int{}
		for _, size := range h.requestShape(name) {
			shape = append(shape, max(-1, size))
		}
		d.Inputs[name] = input{port.DType.String(), shape}
	}
	d.Limits.BodyBytes = h.limits.Body
	d.Limits.Queue = h.limits.Queue
	d.Limits.Seconds = h.limits.Timeout.Seconds()
	d.Limits.Items = maxItems
	d.Limits.Pixels = maxPixels
	return d
}
