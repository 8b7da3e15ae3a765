package gan

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/kit/host"
)

const items, pixels, codeUnits, steps, rate = 5, 4, 3, 6, 0.05

// linearLosses are those of two nets of one dense layer, each given as its weights and then its biases.
func linearLosses(discriminator, generator, images, codes []float64) (ofDiscriminator, ofGenerator float64) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	chanceOfReal := func(image []float64) float64 {
		logit := discriminator[pixels]
		for i, pixel := range image {
			logit += discriminator[i] * (2*pixel - 1)
		}
		return sigmoid(logit)
	}
	for item := range items {
		fake := make([]float64, pixels)
		for i := range fake {
			fake[i] = sigmoid(floats.Dot(generator[i*codeUnits:][:codeUnits], codes[item*codeUnits:][:codeUnits]) + generator[pixels*codeUnits+i])
		}
		ofDiscriminator -= (math.Log(chanceOfReal(images[item*pixels:][:pixels])) + math.Log(1-chanceOfReal(fake))) / items
		ofGenerator -= math.Log(chanceOfReal(fake)) / items
	}
	return ofDiscriminator, ofGenerator
}

type adam struct{ params, mean, square []float64 }

func newAdam(params []float64) *adam {
	return &adam{params, make([]float64, len(params)), make([]float64, len(params))}
}

func (a *adam) update(gradient []float64, step float64) {
	for i, g := range gradient {
		a.mean[i] = 0.5*a.mean[i] + 0.5*g
		a.square[i] = 0.999*a.square[i] + 0.001*g*g
		a.params[i] -= rate * a.mean[i] / (1 - math.Pow(0.5, step)) / (math.Sqrt(a.square[i]/(1-math.Pow(0.999, step))) + 1e-8)
	}
}

func read(t *testing.T, net *engine.Net, names ...string) (all []float64) {
	t.Helper()
	for _, name := range names {
		values, err := net.Store().Get(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range values {
			all = append(all, float64(v))
		}
	}
	return all
}

func TestEachNetFollowsItsOwnLossWithItsOwnAdam(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, items*pixels)
	images := make([]float64, len(values))
	for i := range values {
		values[i] = random.Float32()
		images[i] = float64(values[i])
	}
	set := &data.Set{Schema: data.Schema{Kind: data.Images, Shape: []int{2, 2, 1}}, Inputs: host.Pictures(values, 2, 2, 1)}
	n := net{Config{Code: codeUnits}, set.Shape}
	train := func(rule func(*engine.Step) []engine.Update) *engine.Net {
		model := New(set, n.Config)
		phase := &model.Phases[0]
		phase.Steps = steps
		phase.Rule = rule
		phase.Optimizer.Rate = rate
		phase.Optimizer.RateSchedule = nil
		trained, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(trained.Close)
		return trained
	}
	trained := train(n.rule)
	// A run that moves no weight shows the initial ones, and keeps the codes that each step draws.
	idle := train(func(s *engine.Step) []engine.Update {
		codes := s.State("codes", nil, steps*items, codeUnits)
		s.Assign(codes, engine.Concat(0, codes.Slice(0, items, steps*items), n.noise(s.Graph, items)))
		return nil
	})

	discriminatorNames := []string{"discriminator.logit.weight", "discriminator.logit.bias"}
	generatorNames := []string{"generator.project.weight", "generator.project.bias"}
	discriminator := newAdam(read(t, idle, discriminatorNames...))
	generator := newAdam(read(t, idle, generatorNames...))
	central := &fd.Settings{Formula: fd.Central}
	for step, codes := range slices.Collect(slices.Chunk(read(t, idle, "codes"), items*codeUnits)) {
		ofDiscriminator := fd.Gradient(nil, func(params []float64) float64 {
			loss, _ := linearLosses(params, generator.params, images, codes)
			return loss
		}, discriminator.params, central)
		ofGenerator := fd.Gradient(nil, func(params []float64) float64 {
			_, loss := linearLosses(discriminator.params, params, images, codes)
			return loss
		}, generator.params, central)
		discriminator.update(ofDiscriminator, float64(step+1))
		generator.update(ofGenerator, float64(step+1))
	}
	got := read(t, trained, slices.Concat(discriminatorNames, generatorNames)...)
	want := slices.Concat(discriminator.params, generator.params)
	if !(floats.Distance(got, want, 2) <= 1e-4*floats.Norm(want, 2)) {
		t.Errorf("got %v, want %v", got, want)
	}
}
