package recurrent_test

import (
	"context"
	"fmt"
	"log"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/recurrent"
)

// A GRU learns a line by heart, and goes on from a prompt.
func Example() {
	ctx := context.Background()
	set, _, err := data.Load(ctx, "../testdata/rhyme.txt", data.Options{Window: 24})
	if err != nil {
		log.Fatal(err)
	}
	model := recurrent.New(set, recurrent.GRU, recurrent.Config{Embedding: 8, Hidden: 16})
	model.Phases[0].Steps, model.Phases[0].Optimizer.Rate = 100, 0.05

	cpu, _ := device.Open("cpu", device.Options{})
	net, err := engine.Train(ctx, cpu, model, set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	fmt.Println(recurrent.Sample(net, "row, row, row y", 8, 0, 1))
	// Output: our boat <nil>
}
