package engine_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

func runFile(dir, name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }

// fixed is a model that learns nothing, in batches small enough to leave a short one.
func fixed(predict func(engine.Value) engine.Value) engine.Model {
	return engine.Model{Predict: predict, Phases: []engine.Phase{{Batch: 2, Rule: func(*engine.Step) []engine.Update { return nil }}}}
}

// wantReport checks the page's text, in which a space stands for any run of tags.
func wantReport(t *testing.T, dir string, present, absent []string) {
	t.Helper()
	page := regexp.MustCompile(`(?s)(<style>.*</style>|<[^>]*>|\s)+`).ReplaceAll(runFile(dir, "report.html"), []byte(" "))
	text := html.UnescapeString(string(page))
	for _, part := range present {
		if !strings.Contains(text, part) {
			t.Errorf("the report lacks %q:\n%s", part, text)
		}
	}
	for _, part := range absent {
		if strings.Contains(text, part) {
			t.Errorf("the report has %q:\n%s", part, text)
		}
	}
}

func TestTheReportFollowsARunAndShowsTestDataOnlyAtTheEnd(t *testing.T) {
	set, opts := quadrants(41), engine.Options{Dir: t.TempDir(), Resume: true, Validation: quadrants(9), Test: quadrants(30)}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.Progress = func(p engine.Progress) {
		if p.Phase == "first" && p.Metrics != nil && p.Epoch == 1 {
			wantReport(t, opts.Dir, []string{"two phases running after epoch 1 of first (2 epochs)", "first: loss"}, []string{"Confusion"})
		}
		if p.Phase == "second" && p.Step == 4 {
			stop()
		}
	}
	_, err := engine.Train(ctx, testdevice.Open(t), twoPhases(), set, opts)
	wantError(t, err, "stopped")
	wantReport(t, opts.Dir, []string{"two phases interrupted", "10 steps", "over 9 validation items"}, []string{"test error", "missing"})

	wrong := must(train(t, twoPhases(), set, opts).Evaluate(t.Context(), opts.Test))["error"]
	wantReport(t, opts.Dir, []string{
		"two phases finished", fmt.Sprintf("test error %.2f%%", 100*wrong), fmt.Sprintf("gets %.0f of 30 test items wrong", 30*wrong),
		"second 2 epochs 20 sgd, learning rate 0.1, momentum 0.9",
	}, []string{"missing", "filters"})
}

func TestTheReportOfARegressionPairsPredictionsWithTheirTargets(t *testing.T) {
	// The model is the identity, and one target is off.
	set := &data.Set{Inputs: dense([]float32{1, 2, 3, 4, 5, 6}, 3, 2), Targets: dense([]float32{1, 2, 3, 40, 5, 6}, 3, 2)}
	dir := t.TempDir()
	train(t, fixed(func(x engine.Value) engine.Value { return x.Scale(1) }), set, engine.Options{Dir: dir})
	wantReport(t, dir, []string{"predicted target 1 R² 1.000", "predicted 2 target 2 40 4 "}, []string{"missing", "Confusion"})
}

func TestTheFinalResultsAreThoseOfTheEpochThatEarlyStoppingKeeps(t *testing.T) {
	model := twoPhases()
	model.Phases = []engine.Phase{{Epochs: 9, Patience: 2, Optimizer: engine.Optimizer{Rate: 0.1}, Rule: func(s *engine.Step) []engine.Update {
		return engine.Descend(engine.CrossEntropy(model.Predict(s.Inputs), s.Targets).Mean().Scale(-1))
	}}}
	opts := engine.Options{Dir: t.TempDir(), Validation: quadrants(40)}
	loss := must(train(t, model, quadrants(40), opts).Evaluate(t.Context(), opts.Validation))["loss"]
	wantReport(t, opts.Dir, []string{"3 steps", "keeps epoch 1", fmt.Sprintf("validation loss %.4g ", loss)}, nil)
}

func TestMistakesInATableShowTheirCells(t *testing.T) {
	const table = "mass,island,id,depth,price\n" +
		"3750,Biscoe,a,0,10\n4200.5,<i>Dream</i>,b,NA,20\n5000,Biscoe,c,-0.25,30\n3100,<i>Dream</i>,d,7,40\n"
	path, dir := filepath.Join(t.TempDir(), "table.csv"), t.TempDir()
	must(0, os.WriteFile(path, []byte(table), 0o644))
	set, _, err := data.Load(t.Context(), path, data.Options{Target: "price", TargetAs: "number"})
	one := fixed(func(x engine.Value) engine.Value { return x.Slice(1, 0, 1).Scale(0).Shift(1) })
	train(t, one, must(set, err), engine.Options{Dir: dir})
	wantReport(t, dir, []string{
		"predicted price", "true predicted mass island depth 4 40 1 3100 <i>Dream</i> 7 ",
		" 3 30 1 5000 Biscoe -0.25 2 20 1 4200.5 <i>Dream</i> 1 10 1 3750 Biscoe 0 ",
	}, nil)

	set.Inputs, dir = dense([]float32{1, 2, 3, 4}, 4, 1), t.TempDir()
	train(t, one, set, engine.Options{Dir: dir})
	wantReport(t, dir, []string{"true predicted 4 40 1 3 30 1 "}, []string{"island"})
}

func TestSamplingForTheReportLeavesNoTrace(t *testing.T) {
	sampling := twoPhases()
	sampling.Illustrate = func(net *engine.Net) (engine.Figure, error) {
		g := net.Store().Graph()
		g.Assign(g.State("chain", nil, 2), g.Uniform("sample", 2))
		p := must(g.Compile())
		defer p.Close()
		return engine.Figure{Text: "<b>drawn</b>", Images: dense(make([]float32, 4), 1, 2, 2, 1)}, p.Run()
	}
	for _, draws := range []bool{true, false} {
		if !draws {
			sampling.Predict = func(x engine.Value) engine.Value { return layers.Dense(x, "fc", 2) }
		}
		plain, with, without := sampling, t.TempDir(), t.TempDir()
		plain.Illustrate = nil
		train(t, sampling, quadrants(41), engine.Options{Dir: with, Test: quadrants(5)})
		train(t, plain, quadrants(41), engine.Options{Dir: without, Test: quadrants(5)})
		wantReport(t, with, []string{"<b>drawn</b>"}, []string{"missing"})
		if !bytes.Equal(runFile(with, "checkpoint.safetensors"), runFile(without, "checkpoint.safetensors")) {
			t.Errorf("the checkpoint changed, where training draws random numbers: %v", draws)
		}
	}
}

func TestABrokenSamplerIsReportedAndStopsNothing(t *testing.T) {
	for want, sample := range map[string]func(*engine.Net) (engine.Figure, error){
		"illustrating: no luck": func(*engine.Net) (engine.Figure, error) { return engine.Figure{}, errors.New("no luck") },
		"each image is float32[2]": func(*engine.Net) (engine.Figure, error) {
			return engine.Figure{Images: dense([]float32{0, 1}, 1, 2)}, nil
		},
	} {
		model, dir := twoPhases(), t.TempDir()
		model.Illustrate = sample
		train(t, model, quadrants(20), engine.Options{Dir: dir})
		wantReport(t, dir, []string{"finished", "missing: " + want, "Confusion matrix"}, nil)
	}
}

func TestFiltersAreDrawnAsTheInputThatTheyRespondTo(t *testing.T) {
	const side = 4
	// Each layer's one weight that is not zero looks at the green of the pixel (3, 1).
	oneHot := func(at int) engine.Init {
		pattern := make([]float32, side*side*3)
		pattern[at] = 1
		return engine.Exactly(pattern...)
	}
	planar, interleaved := oneHot((1*side+1)*side+3), oneHot((1*side+3)*3+1)
	for name, layer := range map[string]func(engine.Value) engine.Value{
		"convolution": func(x engine.Value) engine.Value {
			return layers.Flatten(x.Conv(x.Graph().Param("first", planar, 2, 3, side, side), engine.ConvOptions{}))
		},
		"flattened": func(x engine.Value) engine.Value {
			return layers.Flatten(x).MatMul(x.Graph().Param("first", planar, 2, side*side*3).T())
		},
		"reshaped": func(x engine.Value) engine.Value {
			return x.Reshape(x.Dim(0), -1).MatMul(x.Graph().Param("first", interleaved, 2, side*side*3).T())
		},
	} {
		dir := t.TempDir()
		model := fixed(func(x engine.Value) engine.Value { return layers.Dense(layer(x), "second", 3) })
		train(t, model, testset.Images(6, side, 3), engine.Options{Dir: dir})
		wantReport(t, dir, []string{"the 2 units", "Worst mistakes"}, []string{"missing"})
		page := html.UnescapeString(string(runFile(dir, "report.html")))
		encoded := regexp.MustCompile(`base64,([^"]*)" alt="first\[1]"`).FindStringSubmatch(page)[1]
		filter := must(png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))))
		if got := color.NRGBAModel.Convert(filter.At(3, 1)); got != (color.NRGBA{128, 255, 128, 255}) {
			t.Errorf("%s: the pixel is %v", name, got)
		}
	}
}

func TestEventsLoggedAfterTheLastCheckpointAreNotRepeated(t *testing.T) {
	opts := engine.Options{Dir: t.TempDir(), Resume: true, Validation: quadrants(9)}
	checkpoint := filepath.Join(opts.Dir, "checkpoint.safetensors")
	var earlier []byte
	opts.Progress = func(p engine.Progress) {
		if p.Phase == "second" && earlier == nil {
			earlier = must(os.ReadFile(checkpoint))
		}
	}
	// The folder is put back as a kill would leave it: in the second phase, and then before any checkpoint.
	for _, kill := range []func() error{
		func() error { return os.WriteFile(checkpoint, earlier, 0o644) },
		func() error { return os.Remove(checkpoint) },
		func() error { return nil },
	} {
		train(t, twoPhases(), quadrants(41), opts)
		events := runFile(opts.Dir, "events.out.tfevents.origo")
		for _, tag := range []string{"first/loss", "second/loss", "second/validation_error"} {
			if count := bytes.Count(events, []byte(tag)); count != 2 {
				t.Errorf("%s has %d points, for 2 epochs", tag, count)
			}
		}
		must(0, errors.Join(kill(), os.Remove(filepath.Join(opts.Dir, "model.safetensors"))))
	}
}
