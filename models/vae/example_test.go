package vae_test

import (
	"context"
	"fmt"
	"log"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/vae"
)

// A small autoencoder learns briefly, and then encodes two images and decodes them again.
func Example() {
	ctx := context.Background()
	set, _, err := data.Load(ctx, "../../cmd/origo/internal/sample/fashion-mnist", data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	config := vae.Default(set)
	config.Hidden = []int{32}
	model := vae.New(set, config)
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
	codes, err := net.Predict(images)
	if err != nil {
		log.Fatal(err)
	}
	decoded, err := net.Call(ctx, "decode", data.Fields{"code": codes})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(codes.Shape(), decoded["prediction"].Shape())
	// Output: (2, 32) (2, 28, 28, 1)
}
