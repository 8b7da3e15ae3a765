package bench

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models"
	"github.com/origo/origo/models/gpt"
)

// workload is one training step of a model. peers/ builds the same in PyTorch and JAX.
type workload struct {
	name  string
	model func(set *data.Set, batch int) (engine.Model, error)
	batch int
	set   func(items int) *data.Set
	// multiplyAdds counts those of an item: forward and both gradients,
	// except that the input needs no gradient.
	multiplyAdds int
}

// workloads have their usual sizes, or odd ones that fill no vector or tile.
func workloads(odd, onGPU bool) []workload {
	if odd {
		return []workload{
			boltzmann(1, 27, 501), boltzmann(25, 27, 501), mlp(27, [3]int{501, 499, 2001}, 11),
			lenet(31, 11), alexnet(195, 1001, onGPU), resnet20(33, 17, 11), lstm(67, 63, 251, 99), transformer(odd, onGPU),
		}
	}
	return []workload{
		boltzmann(1, 28, 500), boltzmann(25, 28, 500), mlp(28, [3]int{500, 500, 2000}, 10),
		lenet(28, 10), alexnet(227, 1000, onGPU), resnet20(32, 16, 10), lstm(65, 64, 256, 100), transformer(odd, onGPU),
	}
}

// trainingSteps are more than are ever timed.
const trainingSteps = 2 * maxSteps

func catalogued(name string, settings map[string]string) func(*data.Set, int) (engine.Model, error) {
	return func(set *data.Set, batch int) (engine.Model, error) {
		all := maps.Clone(settings)
		all["batch"] = strconv.Itoa(batch)
		all["steps"] = strconv.Itoa(trainingSteps)
		return models.New(name, set, all)
	}
}

func boltzmann(k, side, hidden int) workload {
	sparse := func(r *rand.Rand) uint8 {
		if r.Float64() < 0.13 {
			return 255
		}
		return 0
	}
	return workload{
		name: fmt.Sprint("rbm-cd", k), batch: 100, set: images(side, 1, 10, sparse),
		model: catalogued("rbm", map[string]string{
			"hidden": fmt.Sprint(hidden), "k": fmt.Sprint(k), "sample-visible": "true", "chains": "0", "binarize": "false", "temperatures": "0",
		}),
		multiplyAdds: (2*k + 3) * side * side * hidden,
	}
}

func mlp(side int, hidden [3]int, classes int) workload {
	a, b, c := hidden[0], hidden[1], hidden[2]
	return workload{
		name: "mlp", batch: 100, set: images(side, 1, classes, anyByte),
		model: catalogued("mlp", map[string]string{
			"hidden": fmt.Sprintf("%d,%d,%d", a, b, c), "activation": "sigmoid", "dropout": "0", "train.weight-decay": "0", "clip": "0", "lr": "0.01",
		}),
		multiplyAdds: 2*side*side*a + 3*(a*b+b*c+c*classes),
	}
}

func lenet(side, classes int) workload {
	conv2 := side/2 - 4
	return workload{
		name: "lenet", batch: 128, set: images(side, 1, classes, anyByte),
		model:        catalogued("lenet", map[string]string{"shift": "0", "train.weight-decay": "0", "clip": "0", "lr": "0.01"}),
		multiplyAdds: 2*square(side)*25*6 + 3*(square(conv2)*150*16+square(conv2/2)*16*120+120*84+84*classes),
	}
}

func alexnet(side, classes int, onGPU bool) workload {
	batch := 32
	if onGPU {
		batch = 128
	}
	pooled := func(side int) int { return (side-3)/2 + 1 }
	conv1 := (side-11)/4 + 1
	conv2 := pooled(conv1)
	conv3 := pooled(conv2)
	return workload{
		name: "alexnet", batch: batch, set: images(side, 3, classes, anyByte),
		model: catalogued("alexnet", map[string]string{"crop": fmt.Sprint(side), "mirror": "false", "jitter": "0", "ten-crop": "false", "lr": "0.001"}),
		multiplyAdds: 2*square(conv1)*363*96 + 3*(square(conv2)*25*48*256+square(conv3)*9*(256*384+192*384+192*256)+
			4096*(square(pooled(conv3))*256+4096+classes)),
	}
}

func resnet20(side, width, classes int) workload {
	w := workload{
		name: "resnet20", batch: 128, set: images(side, 3, classes, anyByte),
		model: catalogued("resnet20", map[string]string{
			"width": fmt.Sprint(width), "shift": "0", "mirror": "false", "normalize": "false", "smoothing": "0", "train.weight-decay": "0", "lr": "0.001",
		}),
		multiplyAdds: square(side) * (2*27*width + 3*6*9*square(width)),
	}
	for range 2 {
		// A later stage's first convolution and its shortcut read half as many channels as the other five.
		side = (side + 1) / 2
		width *= 2
		w.multiplyAdds += 3 * square(side) * width * ((9+1)*width/2 + 5*9*width)
	}
	w.multiplyAdds += 3 * width * classes
	return w
}

func lstm(symbols, embedding, hidden, steps int) workload {
	return workload{
		name: "lstm", batch: 64, set: text(steps, symbols),
		model: catalogued("lstm", map[string]string{
			"embedding": fmt.Sprint(embedding), "hidden": fmt.Sprint(hidden), "dropout": "0", "clip": "0", "optimizer": "adam", "weight-decay": "0",
		}),
		multiplyAdds: 3 * steps * hidden * (4*(embedding+hidden) + 4*(hidden+hidden) + symbols),
	}
}

const transformerBatch = 16

func transformer(odd, onGPU bool) workload { return transformerOf(transformerSize(odd, onGPU)) }

func transformerSize(odd, onGPU bool) (c gpt.Config, symbols int) {
	symbols = 65
	c = gpt.Config{Context: 256, Width: 128, Heads: 4, Layers: 4}
	if onGPU {
		symbols = 50257
		c = gpt.Config{Context: 1024, Width: 768, Heads: 12, Layers: 12}
	}
	if odd {
		// The vocabularies are odd already.
		c.Context -= 5
		c.Heads--
		c.Width = c.Heads * (c.Width/(c.Heads+1) + 1)
	}
	return c, symbols
}

func transformerOf(c gpt.Config, symbols int) workload {
	// A position sees (Context+1)/2 keys on average, in each of two matmuls. Scores that are made again do not count.
	block := 12*square(c.Width) + (c.Context+1)*c.Width
	return workload{
		name: "gpt", batch: transformerBatch, set: text(c.Context, symbols),
		model: func(set *data.Set, batch int) (engine.Model, error) {
			model := gpt.New(set, c)
			model.Phases = []engine.Phase{{
				Name: "train", Rule: model.Phases[0].Rule, Batch: batch, Epochs: trainingSteps / epochSteps,
				Optimizer: engine.Optimizer{Method: "adam", Rate: 0.001},
			}}
			return model, nil
		},
		multiplyAdds: 3 * c.Context * (c.Layers*block + c.Width*symbols),
	}
}

func square(n int) int { return n * n }

func anyByte(r *rand.Rand) uint8 { return uint8(1 + r.IntN(255)) }

func random[T uint8 | int32](draw func(*rand.Rand) T, shape ...int) *tensor.Dense {
	r := rand.New(rand.NewPCG(1, uint64(len(shape))))
	values := make([]T, tensor.Shape(shape).TotalSize())
	for i := range values {
		values[i] = draw(r)
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

func classes(n int) ([]string, func(*rand.Rand) int32) {
	return make([]string, n), func(r *rand.Rand) int32 { return r.Int32N(int32(n)) }
}

func images(side, channels, count int, pixel func(*rand.Rand) uint8) func(int) *data.Set {
	return func(items int) *data.Set {
		names, class := classes(count)
		return &data.Set{
			Schema: data.Schema{Kind: data.Images, Shape: []int{side, side, channels}, Classes: names},
			Inputs: random(pixel, items, side, side, channels), Targets: random(class, items),
		}
	}
}

func text(window, symbols int) func(int) *data.Set {
	return func(items int) *data.Set {
		names, symbol := classes(symbols)
		windows := random(symbol, items, window)
		return &data.Set{Schema: data.Schema{Kind: data.Text, Shape: []int{window}, Classes: names}, Inputs: windows, Targets: windows}
	}
}
