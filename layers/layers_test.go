package layers_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// bothModes applies a layer to n copies of an item, in training and in prediction.
func bothModes(t *testing.T, layer func(engine.Value) engine.Value, n int, item []float32, shape ...int) (training, predicting []float32) {
	set := &data.Set{Inputs: tensor.New(tensor.WithShape(append([]int{n}, shape...)...), tensor.WithBacking(slices.Repeat(item, n)))}
	net, err := engine.Train(t.Context(), testdevice.Open(t), engine.Model{
		Predict: layer,
		Phases: []engine.Phase{{Batch: n, Rule: func(s *engine.Step) []engine.Update {
			y := layer(s.Inputs)
			s.Assign(s.State("y", nil, y.Shape()...), y)
			return nil
		}}},
	}, set, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	training, _ = net.Store().Get("y")
	predictions, err := net.Predict(set.Inputs)
	if err != nil {
		t.Fatal(err)
	}
	return training, predictions.Float32s()
}

func tally(values []float32, size int) map[string]int {
	counts := map[string]int{}
	for item := range slices.Chunk(values, size) {
		counts[fmt.Sprint(item)]++
	}
	return counts
}

func TestDropoutKeepsTheMeanAndAppliesOnlyInTraining(t *testing.T) {
	training, predicting := bothModes(t, func(x engine.Value) engine.Value { return layers.Dropout(x, 0.75) }, 4000, []float32{1}, 1)
	if counts := tally(training, 1); counts["[0]"]+counts["[4]"] != 4000 || math.Abs(float64(counts["[4]"]-1000)) > 140 {
		t.Errorf("training gave %v", counts)
	}
	if counts := tally(predicting, 1); counts["[1]"] != 4000 {
		t.Errorf("prediction gave %v", counts)
	}
}

func TestRandomCropReachesEveryPlace(t *testing.T) {
	crop := func(x engine.Value) engine.Value {
		return layers.RandomCrop(x, 1, 2, layers.CropOptions{Pad: 1, Mirror: true})
	}
	training, predicting := bothModes(t, crop, 3000, []float32{1, 2, 3, 4}, 1, 4, 1)
	// Two of the three rows are padding, and the other has five places, each either way round.
	counts := tally(training, 2)
	for _, view := range []string{"[0 1]", "[1 2]", "[2 3]", "[3 4]", "[4 0]", "[1 0]", "[2 1]", "[3 2]", "[4 3]", "[0 4]"} {
		if math.Abs(float64(counts[view]-100)) > 50 || len(counts) != 11 {
			t.Fatalf("training gave %v", counts)
		}
	}
	if counts := tally(predicting, 2); counts["[2 3]"] != 3000 {
		t.Errorf("prediction gave %v", counts)
	}
}

func TestFlattenGoesChannelByChannel(t *testing.T) {
	if _, got := bothModes(t, layers.Flatten, 1, []float32{1, 10, 2, 20, 3, 30}, 1, 3, 2); !slices.Equal(got, []float32{1, 2, 3, 10, 20, 30}) {
		t.Errorf("got %v", got)
	}
}
