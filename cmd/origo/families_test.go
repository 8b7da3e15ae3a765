package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/internal/testkit/testset"
)

func TestFilmsAreRecommendedByTaste(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("ratings.csv", []byte(testset.Ratings(60)), 0o666))
	trained := parse[result](t, origo(t, "train rbm-cf --data ratings.csv --device cpu --out run --json"))
	// Each film's mean leaves an RMSE of 2.
	if again := parse[result](t, origo(t, "eval run --device cpu --json")); !(trained.Metrics["test_rmse"] < 0.8) || again.Metrics["test_rmse"] != trained.Metrics["test_rmse"] {
		t.Errorf("got %v, and then %v", trained.Metrics, again.Metrics)
	}
	check(t, os.WriteFile("new.csv", []byte("user,film,rating\nnew,f01,5\nnew,f02,1\nnew,f03,5\nnew,f04,1\n"), 0o666))
	wantJSONLikeCSV(t, "predict run new.csv --top 4 --device cpu")
	var films []string
	for _, row := range predictions(t, "predict run new.csv --top 4 --device cpu")[1:] {
		films = append(films, row[0]+" "+row[1])
	}
	if slices.Sort(films); fmt.Sprint(films) != "[new f05 new f07 new f09 new f11]" {
		t.Errorf("got %v", films)
	}
}

func TestEachFamilyTrainsEvaluatesPredictsAndReports(t *testing.T) {
	workspace(t)
	check(t, os.WriteFile("xor.csv", []byte("a,b,y\n"+strings.Repeat("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", 9)), 0o666))
	const photos, table = "photos", "xor.csv --target y"
	for model, c := range map[string]struct{ data, settings, figure string }{
		"dbn-generative": {photos, "hidden=9 top=9", "with each label held"},
		"helmholtz":      {photos, "hidden=9", "Samples"},
		"dbm":            {photos, "middle=9 top=9", "Samples"},
		"autoencoder":    {photos, "hidden=9", "Reconstructions"},
		"vae":            {photos, "hidden=9", "Reconstructions and samples"},
		"gan":            {photos, "channels=3", "Samples"},
		"pixelcnn":       {photos, "width=4 dilations=1", "Completions and samples"},
		"som":            {photos, "", "U-matrix"},
		"hopfield":       {photos, "patterns=3 recall=2", "Recall from noise"},
		"hebb":           {photos, "", "First-layer filters"},
		"oja":            {photos, "", "First-layer filters"},
		"neocognitron":   {photos, "planes=3,4", "First-layer filters"},
		"boltzmann":      {table, "", "pseudo likelihood"},
		"perceptron":     {table, "", "Decision boundary"},
		"adaline":        {table, "", "Decision boundary"},
		"cascade":        {table, "units=1", "Decision boundary"},
		"tiling":         {table, "", "Decision boundary"},
		"upstart":        {table, "", "Decision boundary"},
		"evolve":         {table, "population=2 generations=2", "generation 2"},
	} {
		line := fmt.Sprintf("train %s --data %s --steps 2 --device cpu --threads 1 --out %[1]s --json", model, c.data)
		for setting := range strings.FieldsSeq(c.settings) {
			line += " --set " + setting
		}
		trained, measured := parse[result](t, origo(t, line)), parse[result](t, origo(t, "eval "+model+" --device cpu --json"))
		if len(trained.Metrics) == 0 || len(measured.Metrics) != len(trained.Metrics) || measured.Metrics["test_error"] != trained.Metrics["test_error"] {
			t.Errorf("%s: got %v, and then %v", model, trained.Metrics, measured.Metrics)
		}
		if rows := predictions(t, "predict "+model+" --device cpu "+strings.Fields(c.data)[0]); len(rows) < 37 {
			t.Errorf("%s: %d rows of predictions", model, len(rows))
		}
		if in := parse[inspection](t, origo(t, "inspect --json "+model)); len(in.Layers) == 0 || in.Parameters != trained.Parameters {
			t.Errorf("%s: inspect gives %+v", model, in)
		}
		page, err := os.ReadFile(model + "/report.html")
		if check(t, err); !strings.Contains(string(page), c.figure) || strings.Contains(string(page), "is missing") {
			t.Errorf("%s: the report lacks %q, or a part of it is missing", model, c.figure)
		}
	}
}
