package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/internal/testkit/testset"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func origoIn(ctx context.Context, line string) outcome {
	var stdout, stderr bytes.Buffer
	status := run(ctx, strings.Fields(line), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func origo(t *testing.T, line string) string {
	t.Helper()
	got := origoIn(t.Context(), line)
	if got.status != 0 {
		t.Fatalf("origo %s: %+v", line, got)
	}
	return got.stdout
}

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workspace moves to a fresh folder that holds photos/ and text.txt.
func workspace(t *testing.T) {
	t.Chdir(t.TempDir())
	const n, side = 60, 18
	set := testset.Images(n, side, 1)
	for i, class := range set.Targets.Int32s() {
		dir := filepath.Join("photos", []string{"top", "=middle", "bottom"}[class])
		check(t, os.MkdirAll(dir, 0o777))
		var file bytes.Buffer
		check(t, png.Encode(&file, &image.Gray{Pix: set.Inputs.Uint8s()[i*side*side:], Stride: side, Rect: image.Rect(0, 0, side, side)}))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.png", i)), file.Bytes(), 0o666))
	}
	check(t, os.WriteFile("text.txt", []byte(strings.Repeat("привет, мир\n", 100)), 0o666))
}

func TestTrainEvalAndPredictOnAFolder(t *testing.T) {
	workspace(t)
	trained := parse[result](t, origo(t, "train mlp --data photos --device cpu --steps 60 --set hidden=16 --json"))
	if trained.Model != "mlp" || trained.Device != "cpu" || trained.Parameters != 325*16+17*3 || trained.Steps != 60 ||
		trained.Metrics["test_error"] != 0 || trained.Metrics["test_loss"] <= 0 {
		t.Errorf("got %+v", trained)
	}
	if again := parse[result](t, origo(t, "eval runs/mlp-1 --device cpu --json")); fmt.Sprint(again.Metrics) != fmt.Sprint(trained.Metrics) {
		t.Errorf("eval gives %v, and train gave %v", again.Metrics, trained.Metrics)
	}
	if all := parse[result](t, origo(t, "eval runs/mlp-1/model.safetensors --data photos --json")); all.Metrics["test_loss"] == trained.Metrics["test_loss"] {
		t.Error("--data changed nothing")
	}
	history, err := os.ReadFile("runs/mlp-1/metrics.jsonl")
	if check(t, err); bytes.Count(history, []byte("validation_error")) != 60 {
		t.Errorf("metrics.jsonl is %s", history)
	}

	rows, err := csv.NewReader(strings.NewReader(origo(t, "predict runs/mlp-1 photos/bottom/2.png photos/top/0.png photos/=middle/1.png"))).ReadAll()
	check(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, row[1])
	}
	if want := "[prediction bottom top '=middle]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", rows, want)
	}
}

func TestAStreamedFolderGivesTheSameAlexNet(t *testing.T) {
	workspace(t)
	const line = "train alexnet --data photos --device cpu --steps 2 --batch 4 --set image-size=140 --set crop=16 --set ten-crop=false --out "
	origo(t, line+"held")
	origo(t, line+"streamed --set memory=1")
	held, err := os.ReadFile("held/model.safetensors")
	check(t, err)
	if streamed, err := os.ReadFile("streamed/model.safetensors"); err != nil || !bytes.Equal(held, streamed) {
		t.Errorf("the models differ: %v", err)
	}
}

func TestTheEmbeddedSampleTrains(t *testing.T) {
	got := parse[result](t, origo(t, "train dbn --device cpu --epochs 2 --set hidden=64 --json --out "+t.TempDir()))
	if got.Metrics["test_error"] > 0.35 || got.Steps != 4*67 {
		t.Errorf("got %+v", got)
	}
}

func TestGenerativeModelsSample(t *testing.T) {
	workspace(t)
	origo(t, "train lstm --data text.txt --device cpu --steps 80 --lr 0.03 --set hidden=24 --set window=20 --out text")
	if got := origo(t, "sample text --device cpu --prompt привет --count 6 --temperature 0"); got != "привет, мир\n\n" {
		t.Errorf("got %q", got)
	}
	check(t, os.WriteFile("start.txt", []byte("привет, м"), 0o666))
	if got := origo(t, "predict text start.txt"); got != "input,prediction\nstart.txt,и\n" {
		t.Errorf("got %q", got)
	}

	origo(t, "train rbm --data photos --device cpu --steps 20 --set hidden=8 --out rbm")
	file, err := os.ReadFile(strings.TrimSpace(origo(t, "sample rbm --device cpu --count 5 --steps 3")))
	check(t, err)
	if sheet, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || sheet.Width != 3*19-1 || sheet.Height != 2*19-1 {
		t.Errorf("got %+v, %v", sheet, err)
	}
	if features := origo(t, "predict rbm photos/top/0.png"); !strings.Contains(features, ",feature_8\n") || strings.Count(features, ",") != 2*9 {
		t.Errorf("got %q", features)
	}
}

// cancelOn ends a context when some text is written to it, as an interrupt would.
type cancelOn struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelOn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(c.text)) {
		c.cancel()
	}
	return len(p), nil
}

// wantResumable interrupts a command, which ends in --out, when it prints a cue.
// Resumed with some more flags, it must give the model that is in the folder "whole".
func wantResumable(t *testing.T, line, cue, flags string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if status := run(ctx, strings.Fields(line+"broken"), os.Stdout, cancelOn{cue, cancel}); status != exitInterrupted {
		t.Fatalf("the exit status is %d", status)
	}
	origo(t, line+"broken --resume "+flags)
	whole, err := os.ReadFile("whole/model.safetensors")
	check(t, err)
	if resumed, err := os.ReadFile("broken/model.safetensors"); err != nil || !bytes.Equal(whole, resumed) {
		t.Errorf("the models differ: %v", err)
	}
}

func TestAnInterruptedRunResumesToTheSameModel(t *testing.T) {
	workspace(t)
	const line = "train dbn --data photos --device cpu --epochs 3 --batch 16 --set hidden=9,7 --out "
	origo(t, line+"whole --threads 1")
	wantResumable(t, line, "pretrain2 2/3", "--threads 3")
}

func TestBadUsageExitsWithItsCause(t *testing.T) {
	workspace(t)
	origo(t, "train mlp --data photos --device cpu --steps 1 --out done")
	for line, want := range map[string]string{
		"":                                             "expected one of",
		"train resnet":                                 `unknown model "resnet"`,
		"train lstm":                                   "give a file with --data",
		"train lstm --data photos":                     "lstm takes [text series lines arrays], not images",
		"train mlp --data nowhere":                     "nowhere",
		"train mlp --data photos --resume":             "--out",
		"train mlp --data photos --out done":           "already holds a run",
		"train mlp --data photos --epochs two":         `epochs is "two"`,
		"train mlp --data photos --set hidden":         "KEY=VALUE",
		"train mlp --data photos --set dropout=2":      "the rate is 2",
		"train mlp --data photos --optimizer lion":     `unknown optimizer "lion"`,
		"train mlp --data photos --device tpu":         `unknown device "tpu"`,
		"train mlp --data photos --precision fp8":      `"fp8" is not supported`,
		"train mlp --data photos/top":                  "no classes",
		"train lenet --data photos --set image-size=8": "does not fit",
		"eval photos":                                  "model.safetensors",
		"eval text.txt":                                "not a safetensors file",
		"predict done text.txt":                        "text.txt",
		"sample done":                                  "not a generative model",
		"sample done --out done/model.safetensors":     "name of a saved model",
		"bench vgg":                                    `unknown case "vgg"`,
		"bench --chart rates.png":                      "does not end in .svg",
		"bench --chart nowhere/rates.svg":              "no folder nowhere",
		"bench mlp --batch=-1":                         "batch is -1",
		"bench alexnet --batch 5000":                   "only up to 603",
	} {
		if got := origoIn(t.Context(), line); got.status != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("origo %s: got %+v, want %q", line, got, want)
		}
	}
	if _, err := os.Stat("runs"); err == nil {
		t.Error("a refused command left a run folder")
	}
}

func TestListingsAreJSON(t *testing.T) {
	if list := parse[[]struct{ Name string }](t, origo(t, "models --json")); fmt.Sprint(list) != "[{mlp} {perceptron} {adaline} {hebb} {oja} {som} {hopfield} {cascade} {tiling} {upstart} {evolve} {neocognitron} "+
		"{rbm} {dbn} {dbn-generative} {helmholtz} {dbm} {boltzmann} {autoencoder} {rbm-cf} {vae} {gan} {pixelcnn} {convnet} {lenet} {alexnet} {vgg11} {vgg16} {vgg19} "+
		"{resnet20} {resnet18} {resnet34} {resnet50} {resnet152} {elman} {jordan} {lstm} {gru} {seq2seq} {gpt}]" {
		t.Errorf("got %v", list)
	}
	if text := origo(t, "models"); !strings.Contains(text, "hidden=500,500,2000") || !strings.Contains(text, "pretrain.lr=0.1") {
		t.Errorf("got %s", text)
	}
	if text := origo(t, "models rbm"); strings.Contains(text, "mlp") || !strings.Contains(text, "steps of a series to forecast") {
		t.Errorf("got %s", text)
	}
	if testing.Short() {
		return
	}
	if found := parse[diagnosis](t, origo(t, "doctor --device cpu --json")); found.Name != "cpu" || found.Passed < 50 || len(found.Failures) > 0 {
		t.Errorf("got %+v", found)
	}
}
