package pixelcnn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/pixelcnn"
)

// A small net learns briefly, and completes two images from their upper halves.
func Example() {
	ctx := context.Background()
	set, _, err := data.Load(ctx, "../../cmd/origo/internal/sample/fashion-mnist", data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	config := pixelcnn.Default(set)
	config.Width = 8
	model := pixelcnn.New(set, config)
	model.Phases[0].Steps = 5

	cpu, _ := device.Open("cpu", device.Options{})
	net, err := engine.Train(ctx, cpu, model, set, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer net.Close()
	images, err := set.Items(ctx, []int32{0, 1})
	if err != nil {
		log.Fatal(err)
	}
	completed, err := pixelcnn.Complete(net, images, 14, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(completed.Shape())
	// Output: (2, 28, 28, 1)
}
