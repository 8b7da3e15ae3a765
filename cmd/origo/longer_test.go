package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFinishedRunTakesMoreEpochsInItsLastPhase(t *testing.T) {
	workspace(t)
	const line = "train dbn --data photos --device cpu --batch 8 --set hidden=9,7 --set schedule=constant" +
		" --set accumulate=2 --set finetune.freeze=fc1 --set lr-factor=fc2:0.5 --set weight-decay=0.01 --set no-decay=*.bias "
	origo(t, line+"--epochs 2 --set finetune.epochs=4 --out whole")
	origo(t, line+"--epochs 2 --out parts")
	got := origoIn(t.Context(), line+"--epochs 4 --resume --out parts")
	if got.status != 0 || strings.Contains(got.stderr, "pretrain") || strings.Contains(got.stderr, "finetune 2/") {
		t.Fatalf("the run did not carry on from its end: %+v", got)
	}
	// The checkpoint now holds the length and the groups, so no flag need repeat them.
	origo(t, "train dbn --data photos --device cpu --set schedule=constant --resume --out parts")
	for _, name := range []string{"model.safetensors", "checkpoint.safetensors", "metrics.jsonl"} {
		if readText(t, filepath.Join("parts", name)) != readText(t, filepath.Join("whole", name)) {
			t.Errorf("%s differs", name)
		}
	}
}

// The first release made finished1/run with --epochs 3, and longer.want.csv from a run of 8.
func TestAFinishedRunOfFormat1TakesMoreEpochs(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/finished1")))
	check(t, os.WriteFile(filepath.Join(dir, "trips.csv"), []byte(readText(t, "../../testdata/format1/runs/trips.csv")), 0o666))
	t.Chdir(dir)
	got := origoIn(t.Context(), "train mlp --data trips.csv --target arrival --device cpu --set hidden=6 --lr 0.05 --set schedule=constant --epochs 8 --resume --out run")
	if got.status != 0 || strings.Contains(got.stderr, "train 3/") {
		t.Fatalf("the run did not carry on from its end: %+v", got)
	}
	wantPredictions(t, "predict run trips.csv", "longer.want.csv")
}

func TestBadOptimizerSettingsAreBadUsage(t *testing.T) {
	workspace(t)
	for flags, want := range map[string]string{
		"--set freeze=fc9":                     `"fc9" matches no parameter: there are fc1.bias`,
		"--set lr-factor=0.1":                  "not NAME:FACTOR",
		"--set lr-factor=fc1:0":                "use freeze",
		"--set lr-factor=fc1:inf":              "its rate factor is +Inf",
		"--set accumulate=-1":                  "too small",
		"--optimizer sgd --set beta1=0.5":      "sgd has no beta1",
		"--optimizer adam --set beta2=1":       "must be less than 1",
		"--optimizer adam --set epsilon=1e-50": "in float32 must be at least",
	} {
		got := origoIn(t.Context(), "train mlp --data photos --device cpu --steps 1 --set hidden=3 "+flags)
		if got.status != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
}
