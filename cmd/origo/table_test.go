package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/origo/origo/internal/testkit/testset"
)

func predictions(t *testing.T, line string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(origo(t, line))).ReadAll()
	check(t, err)
	return rows
}

func number(t *testing.T, cell string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(cell, 64)
	check(t, err)
	return v
}

func tables(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("parcels.csv", []byte(testset.Table(300)), 0o666))
	check(t, os.WriteFile("new.csv", []byte("Route;note;SIZE;weight;price\r\nair;x;heavy;15,5;66,5\r\nrail;y;light;2,25;\r\n"), 0o666))
}

func TestATableOfClasses(t *testing.T) {
	tables(t)
	for _, model := range []string{"mlp --steps 200", "dbn --steps 300 --set hidden=8"} {
		dir := t.TempDir()
		trained := parse[result](t, origo(t, "train "+model+" --data parcels.csv --target Size --device cpu --json --out "+dir))
		if again := parse[result](t, origo(t, "eval "+dir+" --device cpu --json")); trained.Metrics["test_error"] != 0 || fmt.Sprint(again.Metrics) != fmt.Sprint(trained.Metrics) {
			t.Errorf("%s: train gave %v, and eval %v", model, trained.Metrics, again.Metrics)
		}
		rows := predictions(t, "predict "+dir+" new.csv")
		if fmt.Sprintln(rows[0], rows[1][1], rows[2][1]) != "[input prediction p_heavy p_light] heavy light\n" ||
			math.Abs(number(t, rows[1][2])+number(t, rows[1][3])-1) > 1e-6 {
			t.Errorf("%s: got %v", model, rows)
		}
	}
}

func TestATableOfNumbersStopsEarly(t *testing.T) {
	tables(t)
	trained := parse[result](t, origo(t, "train mlp --data parcels.csv --target price --device cpu --set patience=5 --json --out run"))
	// The mean alone gives 22.
	if rmse := trained.Metrics["test_rmse"]; !(rmse > 0 && rmse < 2) || trained.Steps > 5000 {
		t.Errorf("got %+v", trained)
	}
	if rows := predictions(t, "predict run new.csv"); len(rows[0]) != 2 || math.Abs(number(t, rows[1][1])-66.5) > 3 {
		t.Errorf("got %v", rows)
	}
}

func TestANetworkInTOMLGetsANewHead(t *testing.T) {
	tables(t)
	check(t, os.WriteFile("net.toml", []byte("\ufeff[[layer]]\r\ntype = \"dense\"\r\nunits = 12\r\nactivation = \"tanh\"\r\n"), 0o666))
	const data = " --data parcels.csv --device cpu --steps 400 --json"
	origo(t, "train net.toml --target price --column size=ignore"+data)
	const reuse = "train net.toml --target size --column price=ignore --init runs/net-1" + data
	if got := origoIn(t.Context(), reuse); got.status != exitBadInput || !strings.Contains(got.stderr, "float32[1 12] in the file, and float32[2 12] in the model") {
		t.Errorf("got %+v", got)
	}
	if got := parse[result](t, origo(t, reuse+" --replace-head --freeze --lr 0.05")); got.Metrics["test_error"] != 0 || got.Parameters != 4*12+13*2 {
		t.Errorf("got %+v", got)
	}
}

func TestRealTables(t *testing.T) {
	folder := os.Getenv("ORIGO_DATA")
	if folder == "" {
		t.Skip("ORIGO_DATA names no folder of real data")
	}
	for _, c := range []struct {
		file, flags, metric string
		limit               float64
	}{
		{"penguins.csv", "--target species", "test_error", 0.05},
		{"winequality-red.csv", "--target quality --target-as number", "test_rmse", 0.70},
	} {
		got := parse[result](t, origo(t, fmt.Sprintf("train mlp --data %s %s --json --out %s", filepath.Join(folder, "tables", c.file), c.flags, t.TempDir())))
		if v, ok := got.Metrics[c.metric]; !ok || !(v <= c.limit) {
			t.Errorf("%s: got %+v", c.file, got)
		}
	}
}

func TestRunsNoticeATableThatHasChanged(t *testing.T) {
	tables(t)
	const flags = " --target size --device cpu --json"
	origo(t, "train mlp --data parcels.csv --steps 200 --out run"+flags)

	rows, err := csv.NewReader(strings.NewReader(testset.Table(300))).ReadAll()
	check(t, err)
	slices.Reverse(rows[1:])
	var rearranged strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&rearranged, "%s,%s,%s,%s\n", row[3], row[2], row[1], row[0])
	}
	check(t, os.WriteFile("parcels.csv", []byte(rearranged.String()), 0o666))
	if got := origoIn(t.Context(), "eval run"); got.status != exitBadInput || !strings.Contains(got.stderr, "has changed") {
		t.Errorf("got %+v", got)
	}

	// Frozen weights give the old predictions only if the columns keep their old places.
	origo(t, "train mlp --data parcels.csv --steps 1 --init run --freeze --out again"+flags)
	if before, after := origo(t, "predict run new.csv"), origo(t, "predict again new.csv"); before != after {
		t.Errorf("got %s, want %s", after, before)
	}
}
