package models_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

// countParameters builds a model's prediction for one image, and counts what backpropagation would move.
func countParameters(t *testing.T, name string, set *data.Set, classes int, s settings) (count int) {
	set.Classes = make([]string, classes)
	model, err := models.New(name, set, s)
	if err != nil {
		t.Fatal(err)
	}
	store := engine.NewStore(testdevice.CPU(t, 1), 1)
	defer store.Close()
	for _, u := range engine.Descend(model.Predict(store.Graph().State("image", nil, set.Inputs.Shape()...)).Sum()) {
		count += u.Param.Reshape(-1).Dim(0)
	}
	return count
}

func TestTheNetsHaveTorchvisionsNumbersOfParameters(t *testing.T) {
	for name, want := range map[string]int{
		"vgg11": 132_863_336, "vgg16": 138_357_544, "vgg19": 143_667_240,
		"resnet18": 11_689_512, "resnet34": 21_797_672, "resnet50": 25_557_032, "resnet152": 60_192_808,
	} {
		// The count is a quadratic in the width, so three narrow nets give that of the real one.
		var counts [3]int
		for i := range counts {
			counts[i] = countParameters(t, name, testset.Images(1, 32, 3), 1000, settings{"width": strconv.Itoa(i + 1)})
		}
		if got := counts[0] + 63*(counts[1]-counts[0]) + 63*62/2*(counts[2]-2*counts[1]+counts[0]); got != want {
			t.Errorf("%s has %d parameters, want %d", name, got, want)
		}
	}
}

func TestTheSmallNetsHaveTheirNumbersOfParameters(t *testing.T) {
	if got := countParameters(t, "lenet", testset.Images(1, 28, 1), 10, settings{"classic": "true"}); got != 60_000 {
		t.Errorf("the classic LeNet has %d", got)
	}
	// With shortcuts that only pad, it would be 269,722. The two projections have 2,560 weights and 96 channels.
	if got := countParameters(t, "resnet20", testset.Images(1, 32, 3), 10, nil); got != 269_722+2560+2*96 {
		t.Errorf("resnet20 has %d", got)
	}
}

// variant makes the model that "name key=value ..." describes.
func variant(t *testing.T, description string, set *data.Set) engine.Model {
	words, s := strings.Fields(description), settings{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		s[key] = value
	}
	model, err := models.New(words[0], set, s)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestEachConvolutionalVariantLearns(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	for _, description := range []string{
		"convnet widths=8,8", "convnet widths=8,8 pooling=average", "convnet widths=8,8 pooling=stochastic",
		"lenet classic=true distort=1",
		"resnet20 width=4", "resnet20 width=4 pre-activation=true", "resnet18 width=4",
		"vgg11 width=8 dropout=0 optimizer=adam",
	} {
		t.Run(description, func(t *testing.T) {
			set := testset.Images(48, 13, 1)
			model := variant(t, description+" steps=60 batch=12", set)
			metrics, err := train(t, testdevice.CPU(t, 1), model, set).Evaluate(t.Context(), testset.Images(30, 13, 1))
			if got, ok := metrics["error"]; err != nil || !ok || got > 0.04 {
				t.Errorf("got %v, %v", metrics, err)
			}
		})
	}
}

func TestSmoothedLabelsSetTheLeastLoss(t *testing.T) {
	set := testset.Images(48, 6, 1)
	model := variant(t, "convnet widths=8 distort=0 dropout=0 smoothing=0.6 weight-decay=0 steps=200 batch=48", set)
	// The right class of three keeps 0.4 of its label, and gets back a third of the rest.
	metrics, err := train(t, testdevice.CPU(t, 1), model, set).Evaluate(t.Context(), set)
	if want := -math.Log(0.6); err != nil || !(math.Abs(metrics["loss"]-want) < 0.02) {
		t.Errorf("got %v, %v; want a loss of %v", metrics, err, want)
	}
}

func TestConvnetFitsImagesOfAnySize(t *testing.T) {
	for side, want := range map[int]int{1: 32, 5: 32 * 2 * 2, 28: 96 * 3 * 3, 64: 128 * 4 * 4, 200: 128 * 4 * 4} {
		set := testset.Images(2, side, 3)
		if got := train(t, testdevice.CPU(t, 1), variant(t, "convnet steps=1", set), set).Store().Shape("fc.weight"); got[1] != want {
			t.Errorf("a side of %d ends in %d features, want %d", side, got[1], want)
		}
	}
}

func TestConvolutionalModelsNameABadSetting(t *testing.T) {
	for description, want := range map[string]string{
		"convnet pooling=mean": `unknown pooling "mean"`, "convnet distort=6": "distort is 6",
		"convnet smoothing=1": "smoothing is 1", "resnet20 width=0": "width is 0", "vgg11 width=0": "width is 0",
		"convnet widths=4,0": "widths", "convnet widths=": "widths", "resnet18": "2 channels: set normalize=false",
	} {
		set := testset.Images(3, 6, 2)
		_, err := engine.Train(t.Context(), testdevice.CPU(t, 1), variant(t, description+" steps=1", set), set, engine.Options{})
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", description, err, want)
		}
	}
}
