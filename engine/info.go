package engine

import (
	"maps"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/modelfile"
)

// Task is what a model's prediction means. It decides how a prediction is decoded, and what it is compared with.
type Task string

// The tasks.
const (
	// Classify predicts a score for each of the schema's classes, along the last axis.
	Classify Task = modelfile.Classify
	// Regress predicts numeric targets.
	Regress Task = modelfile.Regress
	// Transduce predicts the symbols of a target sequence.
	Transduce Task = modelfile.Transduce
	// Recommend predicts ratings.
	Recommend Task = modelfile.Recommend
	// Embed predicts features, or anything else that is best left as it is.
	Embed Task = modelfile.Embed
)

// Info describes a trained model.
type Info struct {
	Name     string            `json:"model"`
	Settings map[string]string `json:"settings,omitempty"`
	// Schema is that of the training data. Read later data with it.
	Schema data.Schema `json:"schema"`
	Task   Task        `json:"task"`
	// Output names the output that Task is about, and that [Net.Predict] gives. It is
	// "" if there are several, and none is the "prediction" or has the only target's name.
	Output string `json:"output"`
	// Classifier says that Task is [Classify].
	Classifier bool `json:"classifier"`
	// Functions lists, sorted, those that [Net.Call] runs.
	Functions  []string `json:"functions"`
	Parameters int      `json:"parameters"`
	Steps      int      `json:"steps"` // of training, over all phases
	// Metrics is what the model declares of its measures.
	Metrics metric.Table `json:"metrics,omitempty"`
	// Findings are facts of the training as a whole, such as how many units it grew.
	Findings map[string]float64 `json:"findings,omitempty"`
}

// header is all that a net knows besides its variables.
type header modelfile.Header

func (h *header) info() Info {
	return Info{
		Name: h.Name, Settings: h.Settings, Schema: h.Schema,
		Task: Task(h.Task), Output: h.mainOutput(), Classifier: h.is(Classify), Functions: slices.Sorted(maps.Keys(h.Functions)),
		Parameters: h.Parameters, Steps: h.Steps, Metrics: h.Metrics, Findings: h.Findings,
	}
}

func (h *header) is(task Task) bool { return Task(h.Task) == task }

func (h *header) predict() *modelfile.Function { return h.Functions[modelfile.Predict] }

func (h *header) measure() *modelfile.Function { return h.Functions[modelfile.Measure] }

func (h *header) mainOutput() string {
	var targets []string
	for _, p := range h.measure().Ports(modelfile.Target) {
		targets = append(targets, p.Name)
	}
	return mainOutput(outputNames(h.predict()), targets)
}

func mainOutput(outputs, targets []string) string {
	switch {
	case len(outputs) == 1:
		return outputs[0]
	case len(targets) == 1 && slices.Contains(outputs, targets[0]):
		return targets[0]
	case slices.Contains(outputs, prediction):
		return prediction
	}
	return ""
}
