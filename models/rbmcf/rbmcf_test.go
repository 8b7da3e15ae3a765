package rbmcf_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/rbmcf"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load makes ratings from a user's bias and an item's, each of variance 0.25, their
// taste for each other of variance 0.64, and noise, which with the rounding has 0.17.
func load(t *testing.T, users, items int, packed bool) (train, test *data.Set) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 0))
	biases, tastes := make([]float64, users+items), make([]float64, users+items)
	for i := range biases {
		biases[i] = 0.5 * random.NormFloat64()
		tastes[i] = float64(2*random.IntN(2) - 1)
	}
	lines := []string{"user,item,rating"}
	for user := range users {
		for _, item := range random.Perm(items)[:items/4+random.IntN(items/4)] {
			stars := 3 + biases[user] + biases[users+item] + 0.8*tastes[user]*tastes[users+item] + 0.3*random.NormFloat64()
			lines = append(lines, fmt.Sprintf("%d,%d,%v", user, item, min(5, max(1, math.Round(stars)))))
		}
	}
	path := filepath.Join(t.TempDir(), "ratings.csv")
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666))
	train, test, err := data.Load(t.Context(), path, data.Options{Kinds: []data.Kind{data.Ratings}, Packed: packed, HoldOut: true})
	check(t, err)
	return train, test
}

func fit(t *testing.T, model engine.Model, set *data.Set) *engine.Net {
	t.Helper()
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Seed: 1})
	check(t, err)
	t.Cleanup(net.Close)
	return net
}

// errorsOf predicts for each user alone, and gives the RMSE of that and of the training mean.
func errorsOf(t *testing.T, net *engine.Net, test *data.Set, users int) (rmse, baseline float64) {
	t.Helper()
	items := len(test.Symbols)
	known := slices.Repeat([]float64{math.NaN()}, users*items)
	var sum, count, held float64
	for r := range test.KnownRatings() {
		known[r.User*items+r.Item] = float64(test.Levels[r.Level])
		sum += float64(test.Levels[r.Level])
		count++
	}
	inputs, err := test.EncodeNumbers(known, users)
	check(t, err)
	expected, err := net.Predict(inputs)
	check(t, err)
	for r := range test.TargetRatings() {
		rmse += math.Pow(float64(expected.Float32s()[r.User*items+r.Item]-test.Levels[r.Level]), 2)
		baseline += math.Pow(sum/count-float64(test.Levels[r.Level]), 2)
		held++
	}
	return math.Sqrt(rmse / held), math.Sqrt(baseline / held)
}

func TestTheDefaultLearnsBiasesAndTaste(t *testing.T) {
	for _, packed := range []bool{false, true} {
		train, test := load(t, 150, 60, packed)
		net := fit(t, rbmcf.New(train, rbmcf.Default(train)), train)
		rmse, baseline := errorsOf(t, net, test, 150)
		measures, err := net.Evaluate(t.Context(), test)
		check(t, err)
		t.Log(rmse, measures)
		// But for the ends of the scale, the true biases alone would leave 0.9, and the true tastes 0.82.
		if !(rmse < 0.6 && math.Abs(measures["rmse"]-rmse) < 1e-5 && math.Abs(measures["baseline_rmse"]-baseline) < 1e-5) {
			t.Errorf("packed %v: the RMSE is %v and that of the mean %v, and the measures are %v", packed, rmse, baseline, measures)
		}
	}
}

// With hidden biases so large that no draw matters, a step on all users is the same in both layouts.
func TestPackedStepsAreThoseOfTheMatrix(t *testing.T) {
	for _, c := range []rbmcf.Config{
		{Hidden: 3, WeightCost: 0.01, RatingCost: 0.1},
		{Hidden: 3, WeightCost: 0.01, Offsets: true},
		{Hidden: 3, WeightCost: 0.01, RatingCost: 0.1, Ordinal: true, Offsets: true},
	} {
		var rmses []float64
		for _, packed := range []bool{false, true} {
			train, test := load(t, 70, 24, packed)
			model := rbmcf.New(train, c)
			predict := model.Predict
			model.Predict = func(x engine.Value) engine.Value {
				x.Graph().Param("rbm.bias", engine.Exactly(50, -50, 50), 3)
				return predict(x)
			}
			phase := &model.Phases[0]
			phase.Batch = train.Len()
			phase.Steps = 5
			phase.Optimizer = engine.Optimizer{Rate: 1}
			rmse, _ := errorsOf(t, fit(t, model, train), test, 70)
			rmses = append(rmses, rmse)
		}
		if !(math.Abs(rmses[0]-rmses[1]) < 1e-5) {
			t.Errorf("%+v: the RMSEs are %v", c, rmses)
		}
	}
}
