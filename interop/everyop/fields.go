package main

import (
	"log"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// namedFields is two items of zeros. The field "spare" is an input that no model reads.
func namedFields() *data.Set {
	fields := []data.Field{
		{Name: "photo", DType: "uint8", Shape: []int{6, 5, 3}},
		{Name: "numbers", DType: "float32", Shape: []int{4}},
		{Name: "id", DType: "int32"},
		{Name: "spare", DType: "float32"},
	}
	arrays := data.Fields{
		"photo":   tensor.New(tensor.Of(tensor.Uint8), tensor.WithShape(2, 6, 5, 3)),
		"numbers": tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(2, 4)),
		"id":      tensor.New(tensor.Of(tensor.Int32), tensor.WithShape(2)),
		"spare":   tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(2)),
	}
	set, err := data.FromArrays(fields, arrays)
	if err != nil {
		log.Fatal(err)
	}
	return set
}

// severalOutputs has some that another reads, that are one value, and that are an input or have its name.
func severalOutputs(in engine.Value) engine.Value {
	g, id := in.Graph(), in.Field("id")
	seen := layers.Conv(in.Field("photo"), "conv", 4, 3, engine.ConvOptions{}).Tanh()
	bucket := id.ModInt(g.ConstInt(7))
	scores := layers.Dense(join(seen, in.Field("numbers"), layers.Embedding(bucket, "buckets", 7, 3)), "head", 5)
	return engine.Record(engine.Fields{
		"features": seen, "scores": scores, "same scores": scores, "class": scores.ArgMax(),
		"next id": id.AddInt(g.ConstInt(1)), "echo": id, "numbers": in.Field("numbers").Sin(),
	})
}
