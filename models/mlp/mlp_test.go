package mlp_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/mlp"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// table has the target y, and holds out a fifth of its rows.
func table(t *testing.T, header string, rows int, row func(r *rand.Rand, i int) string) (train, test *data.Set) {
	t.Helper()
	r, lines := rand.New(rand.NewPCG(1, 2)), []string{header}
	for i := range rows {
		lines = append(lines, row(r, i))
	}
	path := filepath.Join(t.TempDir(), "t.csv")
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666))
	train, test, err := data.Load(t.Context(), path, data.Options{Target: "y", HoldOut: true})
	check(t, err)
	return train, test
}

// trained is the default net, but narrow and briefly trained.
func trained(t *testing.T, set *data.Set, steps int) *engine.Net {
	t.Helper()
	config := mlp.Default(set)
	config.Hidden, config.Members, config.Dropout = []int{32}, 2, 0
	model := mlp.New(set, config)
	model.Phases[0].Steps = steps
	net, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{Seed: 1})
	check(t, err)
	t.Cleanup(net.Close)
	return net
}

func wantAtMost(t *testing.T, net *engine.Net, set *data.Set, measure string, limit float64) {
	t.Helper()
	measures, err := net.Evaluate(t.Context(), set)
	check(t, err)
	value, ok := measures[measure]
	if !ok || !(value <= limit) {
		t.Errorf("got %v, want %s at most %v", measures, measure, limit)
	}
}

func TestAwkwardColumnsAreLearnt(t *testing.T) {
	// Each target has a deviation of 3 or more, and next to no noise.
	for name, row := range map[string]func(r *rand.Rand, i int) string{
		"an outlier": func(r *rand.Rand, i int) string {
			x := 100 + 3*r.NormFloat64()
			if i < 5 {
				return fmt.Sprint(999999, ",", 108)
			}
			return fmt.Sprint(x, ",", x)
		},
		"log-normal": func(r *rand.Rand, _ int) string {
			y := 3 * r.NormFloat64()
			return fmt.Sprint(math.Exp(y), ",", y)
		},
		"dates": func(_ *rand.Rand, i int) string {
			day := time.Date(2022, time.January, 1+i, 0, 0, 0, 0, time.UTC)
			y := float64(i)/300 + 3*math.Sin(2*math.Pi*float64(i)/365.25) + []float64{6, 0, 0, 0, 0, 0, 6}[day.Weekday()]
			return fmt.Sprint(day.Format(time.DateOnly), ",", y)
		},
		"200 towns": func(r *rand.Rand, _ int) string {
			town := r.IntN(200)
			return fmt.Sprint("t", town, ",", float64(town*37%11)+r.Float64()/10)
		},
	} {
		t.Run(name, func(t *testing.T) {
			train, test := table(t, "x,y", 2400, row)
			wantAtMost(t, trained(t, train, 600), test, "rmse", 0.6)
		})
	}
}

func TestAFewRowsWithManyUselessColumns(t *testing.T) {
	header := "y"
	for i := range 60 {
		header += fmt.Sprint(",x", i)
	}
	train, test := table(t, header, 250, func(r *rand.Rand, i int) string {
		row := fmt.Sprint(i%2, ",", float64(i%2)+r.Float64())
		for range 59 {
			row += fmt.Sprint(",", r.NormFloat64())
		}
		return row
	})
	wantAtMost(t, trained(t, train, 150), test, "error", 0.06)
}

func TestColumnsThatMatterOnlyTogether(t *testing.T) {
	train, test := table(t, "a,b,c,y", 1000, func(r *rand.Rand, _ int) string {
		a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
		return fmt.Sprint(a, ",", b, ",", c, ",", a*b+c)
	})
	// Without the product it would be 1.
	wantAtMost(t, trained(t, train, 600), test, "rmse", 0.4)
}

func TestAnyNumberGivesFiniteScoresAndExports(t *testing.T) {
	train, _ := table(t, "x,town,y", 900, func(r *rand.Rand, i int) string {
		return fmt.Sprint(float64(i%2)+r.Float64(), ",t", r.IntN(120), ",", i%2)
	})
	net := trained(t, train, 100)
	for x, want := range map[string]int{"3e38": 1, "-3e38": 0} {
		item, err := train.EncodeRow(map[string]string{"x": x, "town": "elsewhere"})
		check(t, err)
		scores, err := net.Predict(item)
		check(t, err)
		p := []float64{math.Exp(float64(scores.Float32s()[0])), math.Exp(float64(scores.Float32s()[1]))}
		if !(p[want] > 0.5 && math.Abs(p[0]+p[1]-1) < 1e-3) {
			t.Errorf("%s gives %v", x, p)
		}
	}
	check(t, net.ExportONNX(&bytes.Buffer{}))
}

func TestWithoutMembersAndBinsItIsPlain(t *testing.T) {
	set := testset.Logic(3, func(on int) int { return on % 2 })
	model := mlp.New(set, mlp.Config{Hidden: []int{4}, Activation: "tanh"})
	model.Phases[0].Steps = 1
	net, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{})
	check(t, err)
	defer net.Close()
	names := slices.DeleteFunc(net.Store().Names(), func(name string) bool { return strings.HasPrefix(name, "origo") })
	if got := fmt.Sprint(names, net.Store().Shape("fc1.bias")); got != "[fc1.bias fc1.weight fc2.bias fc2.weight] [4]" {
		t.Errorf("got %s", got)
	}
}
