package modelfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data"
)

// format1 has the keys that only that format had. Nothing outside this file knows it.
type format1 struct {
	Header
	Classifier bool `json:"classifier"`
	Regressor  bool `json:"regressor"`
	// Columns are the types of one input and, if there were any, of one target.
	Columns []Port   `json:"columns"`
	Predict Function `json:"predict"`
	Measure Function `json:"measure"`
}

func fromFormat1(text []byte, tensors Tensors) (*Header, error) {
	var old format1
	if err := json.Unmarshal(text, &old); err != nil {
		return nil, err
	}
	if len(old.Columns) != 1 && len(old.Columns) != 2 {
		return nil, errIncomplete
	}
	h := &old.Header
	h.Format = Format
	h.MayMixItems = true
	h.Task = old.task()
	h.Schema.SplitsEqualItems = true

	ports := []Port{{Name: Inputs}, {Name: Targets, Role: Target}}[:len(old.Columns)]
	for i, column := range old.Columns {
		ports[i].DType = column.DType
		ports[i].Shape = append([]int{Batch}, column.Shape...)
	}
	nameInputs(&old.Predict, ports[:1])
	nameInputs(&old.Measure, ports)
	h.Functions = map[string]*Function{Predict: &old.Predict, Measure: &old.Measure}
	markParams(h, tensors)
	if h.Run != nil && h.Run.Recipe != nil {
		migrateRecipe(h.Run.Recipe, ports[0])
	}
	return h, nil
}

func (old *format1) task() string {
	switch {
	case old.Schema.Kind == data.Pairs:
		return Transduce
	case old.Schema.Kind == data.Ratings:
		return Recommend
	case old.Classifier:
		return Classify
	case old.Regressor:
		return Regress
	}
	return Embed
}

// nameInputs replaces the op that read a column by its number.
func nameInputs(f *Function, ports []Port) {
	f.Inputs = ports
	for i, n := range f.Nodes {
		for column, port := range ports {
			if n.Op == "Column" && slices.Equal(n.Ints, []int{column}) {
				f.Nodes[i].Call = Call{Op: InputOp, Name: port.Name}
			}
		}
	}
}

func migrateRecipe(recipe map[string]string, input Port) {
	// Format 1 left out some numbers that were 0.
	numbers := []string{
		"epochs", "steps", "batch", "patience", "items",
		"learning rate", "momentum", "Nesterov momentum", "weight decay", "clip norm", "max norm",
	}
	for i := 1; recipe[fmt.Sprint("phase ", i)] != ""; i++ {
		for _, number := range numbers {
			key := "the " + number + " of " + recipe[fmt.Sprint("phase ", i)]
			if recipe[key] == "" {
				recipe[key] = "0"
			}
		}
	}
	// Its one checksum was of the training data, and stopped after 64 MiB of inputs.
	items, sum, _ := strings.Cut(recipe["the training data"], ", checksum ")
	digits, _, _ := strings.Cut(items, " ")
	count, _ := strconv.Atoi(digits)
	if input.Type(Sizes{Batch: count - 1}).Bytes() > 64<<20 {
		sum = Unrecorded
	}
	recipe["the training data"] = items
	recipe["the checksum of the training data"] = sum
	for _, role := range []string{"the validation data", "the test data"} {
		recipe[role] = Unrecorded
		recipe["the checksum of "+role] = Unrecorded
	}
}

// markParams works out which variables are trainable, of which format 1 has only the
// total size. If no rule gives that size, it marks none.
func markParams(h *Header, tensors Tensors) {
	rules := []func(name string) bool{
		func(name string) bool { return !strings.Contains(name, ".running_") },
		func(name string) bool { return strings.Contains(name, "weight") || strings.Contains(name, "bias") },
	}
	rule := slices.IndexFunc(rules, func(isParam func(string) bool) bool {
		size := 0
		for _, name := range h.Variables() {
			if isParam(name) {
				size += tensors[name].Shape.Len()
			}
		}
		return size == h.Parameters
	})
	if rule < 0 {
		return
	}
	for _, f := range h.Functions {
		for i, n := range f.Nodes {
			f.Nodes[i].Param = n.Op == VariableOp && rules[rule](n.Name)
		}
	}
}
