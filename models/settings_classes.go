package models

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// classWeightsField is the setting that weighs the classes of set.
func classWeightsField(model *engine.Model, set *data.Set) field {
	const key = "class-weights"
	text := "none"
	return field{
		key: key, help: "balanced, or a weight for each class in order, or CLASS:WEIGHT for some, with commas between them",
		listed: true, targets: []reflect.Value{reflect.ValueOf(&text).Elem()},
		after: func() (err error) {
			if text == "none" {
				return nil
			}
			model.ClassWeights, err = parseClassWeights(text, set)
			record(model, key, text)
			return err
		},
	}
}

func parseClassWeights(text string, set *data.Set) ([]float64, error) {
	balanced := engine.Balanced(set)
	switch {
	case balanced == nil:
		return nil, fault.Inputf("class-weights is for data whose targets are classes, and this has none")
	case text == "balanced":
		return balanced, nil
	}
	weights := slices.Repeat([]float64{1}, len(balanced))
	parts := strings.Split(text, ",")
	isByName := strings.Contains(text, ":")
	for class, part := range parts {
		if isByName {
			colon := strings.LastIndex(part, ":")
			class = slices.Index(set.Classes, strings.TrimSpace(part[:max(0, colon)]))
			if colon < 0 || class < 0 {
				return nil, fault.Inputf("class-weights has %q, which is not CLASS:WEIGHT for one of %q", part, set.Classes)
			}
			part = part[colon+1:]
		}
		weight, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !isByName && len(parts) != len(weights) {
			return nil, fault.Inputf("class-weights is %q, and must be balanced, a number for each of %q, or CLASS:WEIGHT for some", text, set.Classes)
		}
		weights[class] = weight
	}
	return weights, nil
}
