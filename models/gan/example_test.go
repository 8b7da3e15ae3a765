package gan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models"
	"github.com/origo/origo/models/gan"
)

// A small pair of nets learns briefly, and draws four images.
func Example() {
	ctx := context.Background()
	set, _, err := data.Load(ctx, "../../cmd/origo/internal/sample/fashion-mnist", data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	config := gan.Default(set)
	config.Channels = []int{4, 8}
	model := gan.New(set, config)
	model.Phases[0].Steps = 5

	cpu, _ := device.Open("cpu", device.Options{})
	net, err := engine.Train(ctx, cpu, model, set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	samples, err := models.Sample(net, models.SampleOptions{Count: 4, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(samples.Images.Shape())
	// Output: (4, 28, 28, 1)
}
