package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

// saveOwn trains a user's own network, and saves it in the current folder as "own".
func saveOwn(t *testing.T, set *data.Set, steps int, predict func(engine.Value) engine.Value) {
	t.Helper()
	phase := engine.Phase{Steps: steps, Batch: 16, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.1}}
	net, err := engine.Train(t.Context(), testdevice.CPU(t, 1), engine.Model{Name: "own", Predict: predict, Phases: []engine.Phase{phase}}, set, engine.Options{Seed: 1})
	check(t, err)
	defer net.Close()
	check(t, net.Save("own"))
}

func predictedRows(t *testing.T, line string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(origo(t, line))).ReadAll()
	check(t, err)
	return rows
}

func TestAClassifierOfPixelsPredictsEach(t *testing.T) {
	workspace(t)
	set := testset.Images(60, 18, 1)
	pixels := set.Inputs.Uint8s()
	labels := make([]int32, len(pixels))
	for i, level := range pixels {
		labels[i] = int32(level / 128)
	}
	set.Classes = []string{"dark", "bright"}
	set.Targets = tensor.New(tensor.WithShape(60, 18, 18), tensor.WithBacking(labels))
	saveOwn(t, set, 200, func(x engine.Value) engine.Value { return layers.Conv(x, "conv", 2, 1, engine.ConvOptions{}) })

	rows := predictedRows(t, "predict own photos/top/0.png")
	if len(rows) != 2 || len(rows[0]) != 1+18*18 || rows[0][18*18] != "prediction_324" {
		t.Fatalf("got %v", rows)
	}
	for i, class := range rows[1][1:] {
		if isClear := pixels[i] < 96 || pixels[i] > 160; isClear && class != set.Classes[labels[i]] {
			t.Errorf("pixel %d, at %d, is %s", i, pixels[i], class)
		}
	}
}

func TestOwnModelsOfATextPredictAndSample(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("text.txt", []byte(strings.Repeat("abc ", 100)+"ab"), 0o666))
	set, _, err := data.Load(t.Context(), "text.txt", data.Options{Window: 8})
	check(t, err)
	saveOwn(t, set, 50, func(x engine.Value) engine.Value { return layers.Dense(layers.Embedding(x, "symbols", 4, 4), "out", 4) })
	if got := origo(t, "predict own text.txt") + origo(t, "sample own --prompt b --count 5 --temperature 0"); got != "input,prediction\ntext.txt,c\nbc abc\n" {
		t.Errorf("got %q", got)
	}
}

func TestTargetsBeyondFloat32ArePredictedInTheirOwnUnits(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ offset, unit float64 }{{1.7e9, 1}, {0, 1e-25}} {
		target := func(x int) float64 { return c.offset + c.unit*(float64(x)*0.6-30) }
		table := "x,y\n"
		for i := range 100 {
			table += fmt.Sprintf("%d.5,%v\n", i*37%100, target(i*37%100))
		}
		check(t, os.WriteFile("t.csv", []byte(table), 0o666))
		dir := t.TempDir()
		origo(t, "train mlp --data t.csv --target y --target-as number --device cpu --threads 1 --out "+dir)
		for i, row := range predictedRows(t, "predict "+dir+" t.csv")[1:] {
			got, err := strconv.ParseFloat(row[1], 64)
			// float32 has a step of 128 at 1.7e9.
			if want := target(i * 37 % 100); err != nil || !(math.Abs(got-want) < 5*c.unit) {
				t.Fatalf("row %d gives %s, want %v", i, row[1], want)
			}
		}
	}
}

func TestAPredictionIsFiniteOrRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	table := "a,b,y\n"
	for i := range 40 {
		table += fmt.Sprintf("%d.5,%d.5,%s\n", i%4, i%5, []string{"no", "yes"}[i%4/2])
	}
	check(t, os.WriteFile("t.csv", []byte(table), 0o666))
	check(t, os.WriteFile("far.csv", []byte("a,b\n1,1\n3e38,9e37\n"), 0o666))
	set, _, err := data.Load(t.Context(), "t.csv", data.Options{Target: "y"})
	check(t, err)
	// Whatever the table's encoding does to an outlier, this overflows on it.
	saveOwn(t, set, 1, func(x engine.Value) engine.Value { return layers.Dense(x.Square().Scale(10).Exp(), "fc", 2) })
	if got := origoIn(t.Context(), "predict own far.csv"); got.status != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, "far.csv") {
		t.Errorf("got %+v", got)
	}
}
