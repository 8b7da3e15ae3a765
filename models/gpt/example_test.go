package gpt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/gpt"
	"github.com/origo/origo/models/kit/language"
)

// A small GPT learns a rhyme by heart.
func Example() {
	ctx := context.Background()
	set, _, err := data.Load(ctx, "../testdata/rhyme.txt", data.Options{Window: 16})
	if err != nil {
		log.Fatal(err)
	}
	config := gpt.Default(set)
	config.Layers = 1
	config.Width = 32
	config.Dropout = 0

	cpu, _ := device.Open("cpu", device.Options{})
	net, err := engine.Train(ctx, cpu, gpt.New(set, config), set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	fmt.Println(language.Sample(net, language.Options{Prompt: "row your ", Count: 4}))
	// Output: boat <nil>
}
