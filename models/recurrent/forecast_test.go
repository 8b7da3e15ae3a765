package recurrent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/recurrent"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process gives the next row of a file, and the best forecast that could have been made of its target.
type process func(step int, noise float64) (row string, best float64)

// forecaster trains as the command does. It gives the test part, and the best forecast of each step.
func forecaster(t *testing.T, header string, steps, horizon int, next process) (*engine.Net, *data.Set, []float64) {
	t.Helper()
	random, rows, best := rand.New(rand.NewPCG(1, 2)), []string{header}, make([]float64, steps)
	for i := range steps {
		var row string
		row, best[i] = next(i, random.NormFloat64())
		rows = append(rows, row)
	}
	path := filepath.Join(t.TempDir(), "s.csv")
	succeed(t, os.WriteFile(path, []byte(strings.Join(rows, "\n")), 0o600))
	all, test, err := data.Load(t.Context(), path, data.Options{Kinds: []data.Kind{data.Series}, Target: "y", HoldOut: true, Window: 14, Horizon: horizon})
	succeed(t, err)
	train, validation, err := all.Split(all.Len()*15/100, 1)
	succeed(t, err)
	c := recurrent.Default(train, recurrent.GRU)
	c.Hidden = 8
	model := recurrent.New(train, recurrent.GRU, c)
	model.Phases[0].Optimizer.Rate = 0.03
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, train, engine.Options{Seed: 1, Validation: validation, Refit: true})
	succeed(t, err)
	t.Cleanup(net.Close)
	return net, test, best
}

// Each process has noise of a known size, so the least error that any forecast could have is known.
func TestForecastsComeNearTheBestPossible(t *testing.T) {
	plain := func(mean func(step float64) float64, deviation float64) process {
		return func(step int, noise float64) (string, float64) {
			return fmt.Sprint(mean(float64(step)) + deviation*noise), mean(float64(step))
		}
	}
	walk, lead, state := 0.0, 0.0, 0.3
	for name, c := range map[string]struct {
		header string
		limit  float64 // on the error over the best forecast's
		next   process
	}{
		"noise":  {"y", 1.05, plain(func(float64) float64 { return 40 }, 6)},
		"trend":  {"y", 1.25, plain(func(i float64) float64 { return 2*i - 300 + 20*math.Sin(i*math.Pi/6) }, 3)},
		"offset": {"y", 1.25, plain(func(i float64) float64 { return 1.7e9 + 20*math.Sin(i*math.Pi/6) }, 3)},
		"tiny":   {"y", 1.25, plain(func(i float64) float64 { return 1e-25 * math.Sin(i*math.Pi/6) }, 1e-26)},
		"growth": {"y", 1.3, func(step int, noise float64) (string, float64) {
			level := math.Exp(float64(step)/80 + 0.3*math.Sin(float64(step)*math.Pi/6))
			return fmt.Sprint(level * (1 + 0.03*noise)), level
		}},
		"one bad cell": {"y", 1.1, func(step int, noise float64) (string, float64) {
			if step == 200 {
				return "999999", 0
			}
			return fmt.Sprint(10 + noise), 10
		}},
		"walk": {"y", 1.03, func(_ int, noise float64) (string, float64) {
			walk += noise
			return fmt.Sprint(walk), walk - noise
		}},
		"another column leads": {"y,x", 1.1, func(step int, noise float64) (string, float64) {
			best := 5 * lead
			lead = math.Sin(float64(step * step))
			return fmt.Sprint(best+noise, ",", lead), best
		}},
		// Only the net can learn this one.
		"chaos": {"y", 3, func(_ int, noise float64) (string, float64) {
			best := 3.8 * state * (1 - state)
			state = min(max(best+0.02*noise, 0.05), 0.97)
			return fmt.Sprint(state), best
		}},
	} {
		t.Run(name, func(t *testing.T) {
			net, test, best := forecaster(t, c.header, 400, 1, c.next)
			forecasts, err := net.Forecast(test)
			succeed(t, err)
			var squares, least float64
			for i, y := range test.TargetScales.Decode(test.Targets.Float32s()) {
				miss, leastMiss := forecasts[i].Values[0]-y, best[320+i]-y
				squares += miss * miss
				least += leastMiss * leastMiss
			}
			if ratio := math.Sqrt(squares / least); !(ratio <= c.limit) {
				t.Errorf("the error is %.3f times the least, with %v", ratio, net.Info().Findings)
			}
		})
	}
}

// The steps of two walks have deviations of 1 and 50, so 90% lie within 1.645 of those, times the root of the steps ahead.
func TestTheIntervalFollowsTheSeriesAndTheStepsAhead(t *testing.T) {
	var walks [2]float64
	deviations := map[string]float64{"0": 1, "1": 50}
	net, test, _ := forecaster(t, "t,walk,y", 1600, 4, func(step int, noise float64) (string, float64) {
		walks[step%2] += noise * deviations[fmt.Sprint(step%2)]
		return fmt.Sprintf("%d,%d,%v", step/2, step%2, walks[step%2]), 0
	})
	forecasts, err := net.Forecast(test)
	succeed(t, err)
	for ahead := range 4 {
		reaches := map[string]float64{}
		for _, f := range forecasts {
			reaches[f.Series] += (f.Upper[ahead] - f.Values[ahead]) / float64(len(forecasts)/2)
		}
		for name, deviation := range deviations {
			if want := 1.645 * deviation * math.Sqrt(float64(ahead+1)); math.Abs(reaches[name]/want-1) > 0.25 {
				t.Errorf("walk %s, %d ahead: the interval reaches %.3g, want about %.3g", name, ahead+1, reaches[name], want)
			}
		}
	}
	inside := 0.0
	for i, y := range test.Targets.Float32s() {
		if f := forecasts[i/4]; f.Lower[i%4] <= float64(y) && float64(y) <= f.Upper[i%4] {
			inside++
		}
	}
	assessment, err := net.Assess(t.Context(), test)
	succeed(t, err)
	want := inside / float64(test.Targets.Size())
	for _, r := range assessment.Results {
		if r.Name == "coverage" && r.Value == want && math.Abs(want-0.9) < 0.05 {
			return
		}
	}
	t.Errorf("got %+v, want a coverage of %v, near 0.9", assessment, want)
}

func TestTheIntervalIgnoresSwingsThatAreForeseen(t *testing.T) {
	net, test, _ := forecaster(t, "t,shop,y", 600, 1, func(step int, noise float64) (string, float64) {
		swing := float64(10+90*(step%2)) * math.Sin(float64(step/2)*math.Pi/3)
		return fmt.Sprintf("%d,%d,%v", step/2, step%2, swing+noise), 0
	})
	forecasts, err := net.Forecast(test)
	succeed(t, err)
	for _, f := range forecasts[:2] {
		if reach := f.Upper[0] - f.Values[0]; reach < 1.4 || reach > 2.4 {
			t.Errorf("shop %s: the interval reaches %.3g, and the noise alone needs 1.645", f.Series, reach)
		}
	}
}

func TestTheNetAloneForecastsChanges(t *testing.T) {
	set, test := load(t, data.Series, testset.SeriesFile(200), 12)
	net, err := train(t, recurrent.GRU, set, recurrent.Config{Hidden: 16, Layers: 1}, 300)
	succeed(t, err)
	// Repeating the last value leaves 11.
	if measures, err := net.Evaluate(t.Context(), test); err != nil || !(measures["rmse"] <= 2) {
		t.Errorf("got %v, %v", measures, err)
	}
}
