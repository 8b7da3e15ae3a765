package network_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/network"
)

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "examples", "networks", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func model(t *testing.T, text string, set *data.Set) engine.Model {
	t.Helper()
	n, err := network.Parse("net.toml", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return n.Model(set)
}

func train(t *testing.T, m engine.Model, set *data.Set, steps int, opts engine.Options) (*engine.Net, error) {
	m.Phases[0].Steps = steps
	net, err := engine.Train(t.Context(), testdevice.Open(t), m, set, opts)
	if err == nil {
		t.Cleanup(net.Close)
	}
	return net, err
}

func wantInputError(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an input error with %q", err, want)
	}
}

// saddle is rows of two features, whose target is 500 + 100 x y.
func saddle(n int) *data.Set {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var features, targets []float32
	for range n {
		x, y := 2*random.Float32()-1, 2*random.Float32()-1
		features, targets = append(features, x, y), append(targets, 500+100*x*y)
	}
	return &data.Set{
		Schema:  data.Schema{Kind: data.Arrays, Shape: []int{2}},
		Inputs:  tensor.New(tensor.WithShape(n, 2), tensor.WithBacking(features)),
		Targets: tensor.New(tensor.WithShape(n, 1), tensor.WithBacking(targets)),
	}
}

func TestTheExamplesLearn(t *testing.T) {
	for _, c := range []struct {
		file        string
		train, test *data.Set
		steps       int
		measure     string
		most        float64
	}{
		{"convnet.toml", testset.Images(128, 12, 3), testset.Images(60, 12, 3), 40, "error", 0.05},
		{"inception.toml", testset.Images(32, 9, 1), testset.Images(30, 9, 1), 40, "error", 0.05},
		// No linear model does better than the mean, whose error is 33.
		{"table.toml", saddle(400), saddle(100), 500, "rmse", 8},
	} {
		net, err := train(t, model(t, example(t, c.file), c.train), c.train, c.steps, engine.Options{Validation: c.train})
		if err != nil {
			t.Fatal(err)
		}
		measures, err := net.Evaluate(t.Context(), c.test)
		if got, ok := measures[c.measure]; err != nil || !ok || !(got <= c.most) {
			t.Errorf("%s: %v, %v", c.file, measures, err)
		}
	}
}

func TestEveryLayerAndItsWeights(t *testing.T) {
	set := testset.Images(6, 12, 2)
	net, err := train(t, model(t, `
layer = [
  { type = "random_crop", size = 11, pad = 1, mirror = true },
  { type = "conv", filters = 6, size = 3, stride = 2, pad = 2, groups = 2, name = "features.0" },
  { type = "tanh" },
  { type = "lrn", size = 3 },
  { type = "max_pool", size = 3, stride = 2, pad = 1 },
  { type = "conv", filters = 5, size = 2, activation = "softplus" },
  { type = "flatten" },
  { type = "dropout" },
  { type = "dense", units = 7 },
]
output.name = "classifier"`, set), set, 2, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]int{
		"features.0.weight": {6, 1, 3, 3}, "conv2.weight": {5, 6, 2, 2}, "fc1.weight": {7, 5 * 3 * 3}, "classifier.weight": {3, 7},
	} {
		if got := net.Store().Shape(name); !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestPoolingsAndNormsAndTheirWeights(t *testing.T) {
	set := testset.Images(4, 9, 2)
	net, err := train(t, model(t, `
layer = [
  { type = "distort", rotate = 20, elastic = 0.05 },
  { type = "batch_norm", activation = "relu" },
  { type = "stochastic_pool", size = 3, stride = 2 },
  { type = "inception", conv1 = 1, reduce3 = 2, conv3 = 3, reduce5 = 4, conv5 = 5, pool = 6 },
  { type = "avg_pool", size = 3, stride = 2, pad = 1 },
  { type = "layer_norm" },
]`, set), set, 1, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]int{
		"bn1.running_var": {2}, "inception1.branch1.conv.weight": {1, 2, 1, 1}, "inception1.branch2.1.conv.weight": {3, 2, 3, 3},
		"inception1.branch3.1.conv.weight": {5, 4, 5, 5}, "inception1.branch4.1.bn.bias": {6}, "ln1.weight": {15}, "fc1.weight": {3, 15 * 2 * 2},
	} {
		if got := net.Store().Shape(name); !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestTheTrainTable(t *testing.T) {
	const text = "[train]\nepochs = 1_000\nbatch = 0x10\noptimizer = 'sgd'\nlr = 1\nmomentum = 0.5\nweight_decay = 2e-3\nschedule = 'constant'\npatience = 4"
	p := model(t, text, saddle(9)).Phases[0]
	o := p.Optimizer
	got := fmt.Sprintln(p.Name, p.Epochs, p.Batch, p.Patience, o.Method, o.Rate, o.Momentum, o.WeightDecay, o.RateSchedule == nil)
	if want := "train 1000 16 4 sgd 1 0.5 0.002 true\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachOptimizerLearnsAtItsDefaultRate(t *testing.T) {
	set := testset.Images(24, 6, 1)
	for _, method := range []string{"sgd", "rprop", "adagrad", "adadelta", "rmsprop", "adam", "adamw"} {
		net, err := train(t, model(t, "train.optimizer = '"+method+"'", set), set, 200, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if measures, err := net.Evaluate(t.Context(), set); err != nil || !(measures["loss"] < 0.9) {
			t.Errorf("%s: %v, %v", method, measures, err)
		}
	}
}

func TestMistakesInTheFile(t *testing.T) {
	// A | stands for a line's end.
	for text, want := range map[string]string{
		"# nothing":                                                      "1: the file is empty",
		strings.Repeat("#", 1<<20):                                       "1: the file has 1048576 bytes",
		"[[layer]]|type = dense":                                         "2: not TOML",
		"[train]|lr = 1|lr = 2":                                          "3: not TOML",
		"|[[layers]]|type = 'relu'":                                      `2: the file has no key "layers": use layer, output, train`,
		"|[layer]|type = 'relu'":                                         "2: layer is a table, and must be a list of tables, each under [[layer]]",
		"layer = [|{type = 'relu'},|64,|]":                               "3: a layer must be a table, not 64",
		"|[[train]]":                                                     "2: [train] must be a table, not a list",
		"[[layer]]|type = 'relu'|[[layer]]|units = 3":                    "3: a layer needs the key type",
		"[[layer]]|units = 3|type = 'linear'":                            `3: type is "linear", and must be one of "avg_pool", "batch_norm", "conv"`,
		"[[layer]]|type = 'dense'|unit = 3":                              `3: the dense layer has no key "unit": use type, units, activation, name`,
		"|[[layer]]|type = 'conv'|filters = 3":                           "2: the conv layer needs the key size",
		"[[layer]]|type = 'dense'|units = '3'":                           `3: units is "3", and must be a whole number`,
		"[[layer]]|type = 'dense'|units = 0":                             "3: units is 0, and must be a whole number from 1",
		"[[layer]]|type = 'dense'|units = [3, 4]":                        "3: units is a list",
		"[[layer]]|type = 'dense'|units = 3|[layer.name]":                "4: name is a table",
		"[[layer]]|type = 'dense'|units = 3|activation = 'gelu'":         `4: activation is "gelu", and must be one of "relu"`,
		"[[layer]]|type = 'dense'|units = 3|name = 'origo/clock'":        "4: name is \"origo/clock\", and must be letters",
		"|[[layer]]|type = 'dense'|units = 3|name = 'fc2'":               "2: this layer is named fc2, and so is the output layer",
		"[[layer]]|type = 'dropout'|rate = 1":                            "3: rate is 1, and must be a number that is at least 0 and below 1",
		"[[layer]]|type = 'lrn'|size = 4":                                "3: size is 4, and must be odd",
		"[[layer]]|type = 'max_pool'|pad = 2":                            "3: pad is 2, and must be at most half of size",
		"[[layer]]|type = 'random_crop'|mirror = 1":                      "3: mirror is 1, and must be true or false",
		"[[layer]]|type = 'conv'|filters = 3|size = 1|groups = 2":        "5: groups is 2, and must be a divisor of filters",
		"layer = [{type='conv',filters=1,size=1},|{type='random_crop'}]": "2: type is \"random_crop\", and must be ahead of every layer with weights",
		"layer = [{type='batch_norm'},|{type='distort',shear=0.1}]":      "2: type is \"distort\", and must be ahead of every layer with weights",
		"[[layer]]|type = 'distort'|spare = 0.5":                         "2: type is \"distort\", and must be given some rotate",
		"[[layer]]|type = 'distort'|rotate = 200":                        "3: rotate is 200, and must be a number of degrees",
		"[[layer]]|type = 'stochastic_pool'|size = 9":                    "3: size is 9, and must be at most 8",
		"|[[layer]]|type = 'inception'|conv1 = 9":                        "2: the inception layer needs the key reduce3",
		"[train]|lr = nan":                                               "2: lr is nan, and must be a number above 0",
		"[train]|momentum = 0.9":                                         `2: momentum is 0.9, and must be left out unless optimizer is "sgd"`,
		"|train.learning_rate = 0.1":                                     `2: [train] has no key "learning_rate": use epochs, batch, optimizer, lr`,
	} {
		for _, end := range []string{"\n", "\r\n"} {
			_, err := network.Parse("net.toml", []byte(strings.ReplaceAll(text, "|", end)))
			wantInputError(t, err, "net.toml:"+want)
		}
	}
}

func TestLayersThatDoNotFitTheData(t *testing.T) {
	images := testset.Images(6, 8, 3)
	for _, c := range []struct {
		set          *data.Set
		layers, want string
	}{
		{saddle(6), "{type='relu'},\n{type='max_pool'}", "2: the max_pool layer does not fit items of shape [2]: it takes images"},
		{saddle(6), "{type='global_avg_pool'}", "1: the global_avg_pool layer does not fit items of shape [2]: it takes images"},
		{images, "{type='inception',conv1=1,reduce3=9000,conv3=9000,reduce5=1,conv5=1,pool=1}", "1: the inception layer does not fit items of shape [8 8 3]: it would have 729000000 weights"},
		{images, "{type='flatten'},\n{type='random_crop'}", "2: the random_crop layer does not fit items of shape [192]"},
		{images, "{type='max_pool'},\n{type='conv',filters=2,size=5}", "2: the conv layer does not fit items of shape [4 4 3]: its size, 5,"},
		{images, "{type='random_crop',size=9}", "1: the random_crop layer does not fit items of shape [8 8 3]: its size, 9,"},
		{images, "{type='conv',filters=2,size=1,groups=2}", "1: the conv layer does not fit items of shape [8 8 3]: 3 channels do not make 2 groups"},
		{images, "{type='dense',units=10_000_000}", "1: the dense layer does not fit items of shape [8 8 3]: it would have 1920000000 weights"},
		{images, "{type='conv',filters=1,size=1,pad=99999}", "1: the conv layer does not fit items of shape [8 8 3]: it would have"},
		{testset.Text(6, 4), "{type='relu'}", "1: the network takes images or numbers"},
	} {
		_, err := train(t, model(t, "layer = ["+c.layers+"]", c.set), c.set, 1, engine.Options{})
		wantInputError(t, err, "net.toml:"+c.want)
	}
}

func TestResumingNoticesAChangedFile(t *testing.T) {
	set, text := saddle(20), example(t, "table.toml")
	opts := engine.Options{Dir: t.TempDir(), Resume: true, Validation: set}
	resume := func(text string) error {
		_, err := train(t, model(t, text, set), set, 2, opts)
		return err
	}
	for _, same := range []string{text, "# a remark\n" + strings.ReplaceAll(text, "0.1", "1e-1") + "schedule = 'cosine'"} {
		if err := resume(same); err != nil {
			t.Fatal(err)
		}
	}
	wantInputError(t, resume(strings.Replace(text, "0.1", "0.2", 1)), `layer 2 was "type=dropout rate=0.1"`)
	wantInputError(t, resume(text+"schedule = 'constant'"), "schedule")
	wantInputError(t, resume(text+"lr = 0.5"), "learning rate")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	set, text := saddle(6), example(t, "table.toml")
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	for _, contents := range [][]byte{[]byte(windows), wide} {
		path := filepath.Join(t.TempDir(), "net.toml")
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			t.Fatal(err)
		}
		decoded, err := data.ReadText(path, data.Options{})
		if got := model(t, decoded, set).Settings; err != nil || !maps.Equal(got, model(t, text, set).Settings) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
