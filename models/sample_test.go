package models_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
	"github.com/origo/origo/models/kit/host"
)

func reloaded(t *testing.T, net *engine.Net) *engine.Net {
	t.Helper()
	path := t.TempDir() + "/model"
	if err := net.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := must(engine.Load(testdevice.CPU(t, 1), path))
	t.Cleanup(loaded.Close)
	return loaded
}

func sampledPixels(net *engine.Net, opts models.SampleOptions) []float32 {
	return must(models.Sample(net, opts)).Images.Float32s()
}

func TestAnyNetWithTheFunctionSamples(t *testing.T) {
	set := tinyImages(3)
	// Each call adds a tenth of the label to a picture of one pixel.
	model := engine.Model{Name: "mine", Predict: func(x engine.Value) engine.Value { return x }, Functions: map[string]engine.Function{"sample": {
		Inputs: map[string]engine.Port{"labels": {DType: engine.Int32, Shape: []int{engine.Batch}}},
		State:  map[string]engine.Port{"sum": {DType: engine.Float32, Shape: []int{engine.Batch}}},
		Steps:  4,
		Body: func(in engine.Value) engine.Value {
			sum := in.Field("sum").Add(in.Field("labels").Scale(0.125))
			return engine.Record(engine.Fields{"sum": sum, "prediction": sum.Reshape(-1, 1, 1, 1)})
		},
	}}}
	model.Measure = func(_, _ engine.Value) map[string]engine.Value { return nil }
	net := must(engine.NewNet(testdevice.CPU(t, 1), model, set, engine.Options{}))
	defer net.Close()
	net = reloaded(t, net)
	if got := sampledPixels(net, models.SampleOptions{Count: 3}); !slices.Equal(got, []float32{0, 0.5, 1}) {
		t.Errorf("each class in turn gave %v", got)
	}
	if got := sampledPixels(net, models.SampleOptions{Count: 2, Steps: 1, Label: set.Classes[2]}); !slices.Equal(got, []float32{0.25, 0.25}) {
		t.Errorf("one step of the last class gave %v", got)
	}
}

func TestFilesWithoutTheFunctionSampleAlike(t *testing.T) {
	for _, name := range []string{"rbm", "dbm", "helmholtz", "dbn-generative"} {
		var pictures [2][]float32
		for i := range pictures {
			model, set := build(t, name, 9, settings{"steps": "2"})
			if i == 1 {
				model.Functions = nil
			}
			net := reloaded(t, train(t, testdevice.CPU(t, 1), model, set))
			pictures[i] = sampledPixels(net, models.SampleOptions{Count: 2, Steps: 3, Seed: 1})
		}
		if len(pictures[0]) != 2*36 || !slices.Equal(pictures[0], pictures[1]) {
			t.Errorf("%s draws %v with the function, and %v without", name, pictures[0], pictures[1])
		}
	}
}

// The first release trained these on bands(6).
func TestTheFirstReleasesFilesDrawWhatTheyWereShown(t *testing.T) {
	for _, name := range []string{"rbm", "rbm-gaussian", "rbm-softmax", "dbm", "helmholtz", "dbn-generative"} {
		net := must(engine.Load(testdevice.CPU(t, 1), "../testdata/format1/generative/"+name+".safetensors"))
		counts := bandsDrawn(t, net, "")
		if counts[0]+counts[1]+counts[2] < 40 {
			t.Errorf("%s: of 60 samples the bands are %v", name, counts)
		}
		net.Close()
	}
}

// The images are in colour, and have sides that do not halve evenly.
func TestAResumedGenerativeRunDrawsTheSamePictures(t *testing.T) {
	shape := []int{7, 10, 3}
	values, _, _ := host.Items(testset.Images(12, 10, 3), 12)
	set := &data.Set{Schema: data.Schema{Kind: data.Images, Shape: shape}, Inputs: host.Pictures(values[:12*7*10*3], shape...)}
	for _, name := range []string{"vae", "gan", "pixelcnn"} {
		all := settings{"steps": "6", "batch": "4"}
		maps.Copy(all, small[name].settings)
		model := must(models.New(name, set, all))
		unbrokenDir := t.TempDir()
		unbroken := must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1, Dir: unbrokenDir}))
		defer unbroken.Close()

		ctx, stop := context.WithCancel(t.Context())
		opts := engine.Options{Seed: 1, Dir: t.TempDir(), Resume: true, Progress: func(p engine.Progress) {
			if p.Step == 4 {
				stop()
			}
		}}
		if _, err := engine.Train(ctx, testdevice.CPU(t, 1), model, set, opts); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s did not stop: %v", name, err)
		}
		stop()
		must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, opts)).Close()
		resumed := must(engine.Load(testdevice.CPU(t, 1), opts.Dir))
		defer resumed.Close()

		if !bytes.Equal(must(os.ReadFile(opts.Dir+"/model.safetensors")), must(os.ReadFile(unbrokenDir+"/model.safetensors"))) {
			t.Errorf("%s saves other bytes once it is resumed", name)
		}
		measured := must(unbroken.Evaluate(t.Context(), set))
		if got := must(resumed.Evaluate(t.Context(), set)); !maps.Equal(got, measured) {
			t.Errorf("%s measures %v after training, and %v from its file", name, measured, got)
		}
		want := sampledPixels(unbroken, models.SampleOptions{Count: 2, Seed: 1})
		if len(want) != 2*7*10*3 || slices.Min(want) < 0 || slices.Max(want) > 1 {
			t.Errorf("%s drew %v", name, want)
		}
		if !slices.Equal(sampledPixels(resumed, models.SampleOptions{Count: 2, Seed: 1}), want) {
			t.Errorf("%s draws other pictures once it is resumed", name)
		}
		if slices.Equal(sampledPixels(resumed, models.SampleOptions{Count: 2, Seed: 2}), want) {
			t.Errorf("%s draws the same pictures with another seed", name)
		}
	}
}

func TestAPixelCNNCompletesEachImageFromItsTop(t *testing.T) {
	set := bands(6)
	net, _ := fit(t, "pixelcnn", set, settings{"width": "8", "dilations": "1", "steps": "200", "lr": "0.02"})
	// Only the third row tells the middle band from the lowest.
	got := sampledPixels(net, models.SampleOptions{Complete: set, Count: 9})
	want, _, _ := host.Items(set, set.Len())
	wrong := 0
	for i := range got {
		if got[i] != want[i] {
			wrong++
		}
	}
	if len(got) != 9*36 || wrong > 6 {
		t.Errorf("%d of %d pixels are wrong", wrong, len(got))
	}
}

func TestGenerativeModelsRefuseWhatTheyCannotDo(t *testing.T) {
	table := testset.Points([]float32{0, 1, 2, 3, 4, 5}, 2)
	for _, c := range []struct {
		model    string
		set      *data.Set
		settings settings
		opts     models.SampleOptions
		want     string
	}{
		{model: "pixelcnn", set: testset.Images(2, 129, 1), want: "image-size"},
		{model: "pixelcnn", set: tinyImages(2), settings: settings{"levels": "1"}, want: "from 2 to 256"},
		{model: "pixelcnn", set: tinyImages(2), settings: settings{"dilations": "0"}, want: "dilation"},
		{model: "pixelcnn", set: tinyImages(2), opts: models.SampleOptions{Complete: tinyImages(1), Rows: 7}, want: "cannot keep 7 rows"},
		{model: "gan", set: tinyImages(2), settings: settings{"channels": "2,2,2"}, want: "halved so often"},
		{model: "gan", set: tinyImages(2), opts: models.SampleOptions{Complete: tinyImages(1)}, want: "does not complete"},
		{model: "gan", set: tinyImages(2), opts: models.SampleOptions{Label: "top"}, want: "for a label"},
		{model: "vae", set: tinyImages(2), settings: settings{"outputs": "poisson"}, want: "bernoulli or gaussian"},
		{model: "vae", set: table, settings: settings{"outputs": "bernoulli"}, want: "[0,1]"},
		{model: "vae", set: table, want: "does not draw grey or colour images"},
	} {
		all := settings{"steps": "1"}
		maps.Copy(all, c.settings)
		net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), must(models.New(c.model, c.set, all)), c.set, engine.Options{})
		if err == nil {
			_, err = models.Sample(net, c.opts)
			net.Close()
		}
		if !errors.Is(err, engine.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.model, err, c.want)
		}
	}
}
