package engine_test

import (
	"context"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

func TestTheReportTakesSeveralInputsAndStreamedTargets(t *testing.T) {
	inputs := []data.Field{{Name: "size", DType: "float32"}, {Name: "photo", DType: "uint8", Shape: []int{2, 2, 1}}}
	class := data.Field{Name: "class", DType: "int32", Target: true, Classes: []string{"small", "large"}}
	price := data.Field{Name: "price", DType: "float32", Target: true}
	// The net calls all sizes above 0.5 large, and only those above 2 are.
	outputs := func(in engine.Value) engine.Fields {
		size := in.Field("size").Reshape(-1, 1).Add(layers.Flatten(in.Field("photo")).Slice(1, 0, 1))
		return engine.Fields{"class": engine.Concat(1, size.Scale(-1).Shift(1), size), "price": size}
	}
	for name, c := range map[string]struct {
		targets []data.Field
		want    []string
	}{
		"class": {[]data.Field{class}, []string{"Confusion matrix", "test error 40.00%", "Worst mistakes", "size 2"}},
		"price": {[]data.Field{price}, []string{"Predicted against true", "test RMSE 1 ", "Worst mistakes"}},
		"both":  {[]data.Field{class, price}, []string{"class error 40.00%"}},
	} {
		t.Run(name, func(t *testing.T) {
			set := must(data.FromSource(t.Context(), data.Source{Fields: append(inputs, c.targets...), Len: 5, Item: func(_ context.Context, i int) (data.Item, error) {
				answers := data.Item{"class": i / 3, "price": float32(i + 1)}
				item := data.Item{"size": float32(i), "photo": []uint8{0, 1, 2, 3}}
				for _, target := range c.targets {
					item[target.Name] = answers[target.Name]
				}
				return item, nil
			}}))
			dir := t.TempDir()
			train(t, fixed(func(in engine.Value) engine.Value {
				if len(c.targets) > 1 {
					return engine.Record(outputs(in))
				}
				return outputs(in)[name]
			}), set, engine.Options{Dir: dir, Test: set})
			wantReport(t, dir, append(c.want, "input photo", "input size"), []string{"is missing"})
		})
	}
}
