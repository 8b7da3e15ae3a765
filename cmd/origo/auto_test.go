package main

import (
	"os"
	"strings"
	"testing"

	"github.com/origo/origo/internal/testkit/testset"
)

func TestAutoTakesTheModelThatSuitsTheData(t *testing.T) {
	workspace(t)
	check(t, os.WriteFile("parcels.csv", []byte(testset.Table(60)), 0o666))
	check(t, os.WriteFile("months.csv", []byte(testset.SeriesFile(80)), 0o666))
	for flags, want := range map[string]string{
		"photos":                               "convnet",
		"photos/top --set hidden=4":            "autoencoder",
		"text.txt --set hidden=4":              "lstm",
		"months.csv":                           "lstm",
		"parcels.csv --target price":           "mlp",
		"parcels.csv --as table --target size": "mlp",
	} {
		got := origoIn(t.Context(), "train auto --device cpu --threads 1 --steps 1 --json --data "+flags)
		if got.status != 0 || parse[result](t, got.stdout).Model != want || !strings.Contains(got.stderr, "model: "+want+", for ") {
			t.Errorf("%s: got %+v, want %s", flags, got, want)
		}
	}
	if !isFolder("runs/convnet-1") {
		t.Error("the run folder is not named for the model")
	}
	if got := origoIn(t.Context(), "train auto --data parcels.csv"); got.status != exitBadInput ||
		!strings.Contains(got.stderr, "with --target, one of") || !strings.Contains(got.stderr, `"price"`) {
		t.Errorf("a table with no target gave %+v", got)
	}
}

func TestAutoKeepsToASavedModel(t *testing.T) {
	workspace(t)
	const flags = " --data photos --device cpu --threads 1 --epochs 3 --batch 16 --out "
	origo(t, "train auto"+flags+"whole")
	wantResumable(t, "train auto"+flags, " 2/3", "")

	origo(t, "train mlp"+flags+"named --set hidden=4")
	for _, more := range []string{"named --resume", "tuned --init named"} {
		if got := parse[result](t, origo(t, "train auto --json --set hidden=4"+flags+more)); got.Model != "mlp" {
			t.Errorf("--out %s trained %s", more, got.Model)
		}
	}
}
