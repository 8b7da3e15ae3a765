package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/origo/origo/internal/testkit/testset"
)

func write(t *testing.T, name, contents string) {
	t.Helper()
	check(t, os.WriteFile(name, []byte(contents), 0o666))
}

// trainOn trains into the folder "whole" of a fresh workspace. It demands that an
// interrupted run resumes to the same model, and that eval repeats the metrics.
func trainOn(t *testing.T, contents, flags string) map[string]float64 {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "data", contents)
	line := "train " + flags + " --data data --device cpu --threads 1 --json --out "
	trained := parse[result](t, origo(t, line+"whole"))
	wantResumable(t, line, " 2/", "")
	if again := parse[result](t, origo(t, "eval whole --device cpu --threads 1 --json")); !maps.Equal(again.Metrics, trained.Metrics) {
		t.Errorf("eval gives %v, and train gave %v", again.Metrics, trained.Metrics)
	}
	return trained.Metrics
}

func TestASeriesIsForecast(t *testing.T) {
	// Repeating the last value gives 21.
	if metrics := trainOn(t, testset.SeriesFile(200), "lstm --steps 120 --lr 0.02 --set hidden=12 --set window=8 --set horizon=3"); !(metrics["test_rmse"] > 0 && metrics["test_rmse"] < 4) {
		t.Errorf("got %v", metrics)
	}
	write(t, "new.csv", testset.SeriesFile(17))
	rows := predictions(t, "predict whole new.csv --threads 1")
	if len(rows) != 4 || fmt.Sprint(rows[0]) != "[input prediction step time lower upper series]" {
		t.Fatalf("got %v", rows)
	}
	for i, row := range rows[1:] {
		if want := testset.Tide(17 + i); math.Abs(number(t, row[1])-want) > 6 || number(t, row[2]) != float64(i+1) {
			t.Errorf("got %v, want %v", row, want)
		}
	}
	if other := parse[result](t, origo(t, "eval whole --data new.csv --threads 1 --json")).Metrics; !(other["test_rmse"] > 0 && other["test_rmse"] < 4) {
		t.Errorf("another file gave %v", other)
	}
	if got := origoIn(t.Context(), "train gru --data data --test new.csv --set window=8 --steps 1 --threads 1"); got.status != 0 || !strings.Contains(got.stderr, "and 9 to test") {
		t.Errorf("got %+v", got)
	}
}

func TestLinesAreClassified(t *testing.T) {
	if metrics := trainOn(t, testset.LinesFile(200), "gru --steps 60 --lr 0.02 --set hidden=8"); metrics["test_error"] != 0 || metrics["test_loss"] <= 0 {
		t.Errorf("got %v", metrics)
	}
	write(t, "new.txt", "Quite a FINE story, Ann\n=dull\n")
	rows := predictions(t, "predict whole new.txt --threads 1")
	if fmt.Sprint(rows[0], rows[1][:2], rows[2][:2]) != "[input prediction p_neg p_pos] [Quite a FINE story, Ann pos] ['=dull neg]" {
		t.Errorf("got %v", rows)
	}
	for flags, want := range map[string]string{
		"--as pairs":        "gru takes text, ",
		"--as series":       "no column of numbers",
		"--set horizon=2":   "holds lines, and --set horizon is only for: series",
		"--input-as vowels": "words, tokens or characters",
	} {
		if got := origoIn(t.Context(), "train gru --data data "+flags); got.status != exitBadInput || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
}

func TestPairsAreDecoded(t *testing.T) {
	if metrics := trainOn(t, testset.PairsFile(300), "seq2seq --steps 600 --batch 16 --lr 0.01 --set hidden=16"); metrics["test_error"] > 0.2 || metrics["test_loss"] <= 0 {
		t.Errorf("got %v", metrics)
	}
	write(t, "new.txt", "bad\tB A T\ncab\n")
	if got := origo(t, "predict whole new.txt --threads 1"); got != "input,prediction\nbad,B A D\ncab,C A B\n" {
		t.Errorf("got %q", got)
	}
}
