package serve_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/serve"
)

func order(price float32, id int32) data.Fields {
	return data.Fields{
		"price": tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float32{price, 1})),
		"id":    tensor.New(tensor.WithShape(1), tensor.WithBacking([]int32{id})),
	}
}

func TestFieldsGoInAndComeOutByName(t *testing.T) {
	fields := []data.Field{{Name: "price", DType: "float32", Shape: []int{2}}, {Name: "id", DType: "int32"}}
	model := engine.Model{Predict: func(in engine.Value) engine.Value {
		return engine.Record(engine.Fields{"total": in.Field("price").Scale(2).Named("doubled").Sum(1), "order": in.Field("id")})
	}}
	net := must(engine.NewNet(testdevice.CPU(t, 1), model, must(data.FromArrays(fields, order(0, 0))), engine.Options{}))
	defer net.Close()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	m := must(serve.Load(path))

	var callers sync.WaitGroup
	for i := range int32(8) {
		callers.Go(func() {
			got := must(m.PredictFields(t.Context(), order(float32(i), 1<<30+i)))
			if len(got) != 2 || got["total"].Float32s()[0] != float32(2*i+2) || got["order"].Int32s()[0] != 1<<30+i {
				t.Errorf("call %d got %v", i, got)
			}
		})
	}
	callers.Wait()
	if got := must(m.PredictFields(t.Context(), order(3, 0), "doubled")); len(got) != 1 || !slices.Equal(got["doubled"].Float32s(), []float32{6, 2}) {
		t.Errorf("got %v", got)
	}

	for _, inputs := range []data.Fields{nil, {"price": nil, "id": nil}, {"price": order(0, 0)["id"], "id": order(0, 0)["id"]}} {
		if _, err := m.PredictFields(t.Context(), inputs); !errors.Is(err, engine.ErrInput) {
			t.Errorf("%v gave %v", inputs, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.PredictFields(ctx, order(0, 0)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(0, m.Close())
	if _, err := m.PredictFields(t.Context(), order(0, 0)); err == nil {
		t.Error("a closed model predicted")
	}
}
