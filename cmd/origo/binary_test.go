package main

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/safetensors"
	"github.com/origo/origo/internal/testkit/opcheck"
)

func checkpointIn(t *testing.T, dir string) map[string][]float32 {
	raw, err := os.ReadFile(filepath.Join(dir, "checkpoint.safetensors"))
	check(t, err)
	file, err := safetensors.Decode(raw)
	check(t, err)
	arrays := map[string][]float32{}
	for name, tensor := range file.Tensors {
		if tensor.DType == ir.Float32 {
			arrays[name] = backend.Cast[float32](tensor.Data)
		}
	}
	return arrays
}

// A cudaBinary is the path of an origo built with the cuda tag.
type cudaBinary string

func findBinary(t *testing.T) cudaBinary {
	path := os.Getenv("ORIGO_TEST_BINARY")
	if path == "" {
		t.Skip("ORIGO_TEST_BINARY names no cuda binary")
	}
	return cudaBinary(path)
}

func testGPU() string { return cmp.Or(os.Getenv("ORIGO_TEST_DEVICE"), "cuda") }

// train runs origo train, which must give no warning, and returns its run folder and result.
func (b cudaBinary) train(t *testing.T, flags, device string, precision backend.Precision) (string, result) {
	t.Helper()
	dir := t.TempDir()
	line := fmt.Sprintf("train %s --set validation=0 --device %s --precision %s --json --out", flags, device, precision)
	command := exec.CommandContext(t.Context(), string(b), append(strings.Fields(line), dir)...)
	var log strings.Builder
	command.Stderr = &log
	output, err := command.Output()
	if err != nil || strings.Contains(log.String(), "warning") {
		t.Fatalf("%v: %v\n%s", command, err, &log)
	}
	return dir, parse[result](t, string(output))
}

// One step of each phase must leave the same checkpoint on the GPU as on the CPU.
// Its velocities are the gradients.
func TestTheBinaryAgreesOnBothDevices(t *testing.T) {
	binary := findBinary(t)
	workspace(t)
	for model, flags := range map[string]string{
		"dbn":     "--data photos --set hidden=21,19",
		"lenet":   "--data photos",
		"alexnet": "--data photos --set ten-crop=false",
		"gru":     "--data text.txt --set hidden=20 --set window=7 --optimizer sgd",
		"lstm":    "--data text.txt --set hidden=20 --set window=7 --optimizer sgd",
	} {
		checkpoint := func(device string) map[string][]float32 {
			dir, _ := binary.train(t, model+" "+flags+" --steps 1 --batch 3", device, backend.FP32)
			return checkpointIn(t, dir)
		}
		want := checkpoint("cpu")
		if err := opcheck.Compare(checkpoint(testGPU()), want, backend.FP32.Tolerance()); err != nil || len(want) < 8 {
			t.Errorf("%s, with %d arrays: %v", model, len(want), err)
		}
	}
}

// curves holds each phase's loss in each epoch.
type curves map[string][]float64

func (c curves) String() string {
	var lines []string
	for _, phase := range slices.Sorted(maps.Keys(c)) {
		lines = append(lines, fmt.Sprintf("%s %.4f", phase, c[phase]))
	}
	return strings.Join(lines, ", ")
}

// losses trains, and returns the curves and the loss on the test data.
func (b cudaBinary) losses(t *testing.T, flags, device string, precision backend.Precision) (phases curves, test float64) {
	t.Helper()
	dir, trained := b.train(t, flags, device, precision)
	history, err := os.ReadFile(filepath.Join(dir, "metrics.jsonl"))
	check(t, err)
	phases = curves{}
	for line := range strings.Lines(string(history)) {
		epoch := parse[struct {
			Phase   string
			Metrics map[string]float64
		}](t, line)
		phases[epoch.Phase] = append(phases[epoch.Phase], cmp.Or(epoch.Metrics["loss"], epoch.Metrics["reconstruction_error"]))
	}
	return phases, trained.Metrics["test_loss"]
}

// drift is how far, as a fraction, a loss may lie from the CPU's during a short run. Rounding
// flips a few ReLUs and draws in each step, so it is more than one step's tolerance.
var drift = map[backend.Precision]float64{backend.FP32: 1e-3, backend.TF32: 1e-2, backend.BF16: 3e-2}

// leastFall is the fraction by which each phase must lower its loss. It is well over any
// drift, so that a run which learns nothing cannot pass for the CPU's.
const leastFall = 0.08

// learnsAsTheCPUDoes checks, in each precision, that every phase of a run lowers its
// loss on the GPU, and that the loss follows the CPU's from epoch to epoch.
func (b cudaBinary) learnsAsTheCPUDoes(t *testing.T, flags string) {
	want, wantTest := b.losses(t, flags, "cpu", backend.FP32)
	t.Logf("on the CPU: %v, and %.4f on the test data", want, wantTest)
	for _, precision := range []backend.Precision{backend.FP32, backend.TF32, backend.BF16} {
		t.Run(string(precision), func(t *testing.T) {
			got, gotTest := b.losses(t, flags, testGPU(), precision)
			t.Logf("on the GPU: %v, and %.4f on the test data", got, gotTest)
			near := func(got, want float64) bool { return math.Abs(got-want) <= drift[precision]*want }
			if !maps.EqualFunc(got, want, func(got, want []float64) bool { return slices.EqualFunc(got, want, near) }) || !near(gotTest, wantTest) {
				t.Errorf("a loss differs from the CPU's by more than %g of it", drift[precision])
			}
			if len(got) == 0 {
				t.Error("no epoch was recorded")
			}
			for phase, losses := range got {
				if !(losses[len(losses)-1] < (1-leastFall)*losses[0]) {
					t.Errorf("%s does not lower its loss by %g of it", phase, leastFall)
				}
			}
		})
	}
}

func TestTheBinaryLearnsInEachPrecision(t *testing.T) {
	binary := findBinary(t)
	workspace(t)
	for model, flags := range map[string]string{
		"dbn":     "--epochs 4 --batch 16 --set hidden=40,33",
		"alexnet": "--epochs 4 --batch 6 --lr 0.001 --set items=6 --set ten-crop=false",
	} {
		t.Run(model, func(t *testing.T) { binary.learnsAsTheCPUDoes(t, model+" --data photos "+flags) })
	}
}

// This takes the simulator some minutes.
func TestTheBinaryLearnsCIFAR(t *testing.T) {
	binary := findBinary(t)
	folder := os.Getenv("ORIGO_DATA")
	if folder == "" {
		t.Skip("ORIGO_DATA names no folder of real data")
	}
	archive, err := os.Open(filepath.Join(folder, "cifar10", "cifar10-subset.tar.gz"))
	check(t, err)
	defer func() { check(t, archive.Close()) }()
	t.Chdir(t.TempDir())
	// Of each class, 20 photos to train on and 2 to test.
	extract(t, archive, regexp.MustCompile(`^(train/\w+/00[01]\d|test/\w+/000[01])\.jpg$`))
	// At higher rates a run magnifies any rounding: with pretrain.lr=0.03, a change of
	// 0.03% in that rate moves the CPU's own losses by 2%.
	for model, flags := range map[string]string{
		"dbn":     "--epochs 4 --batch 25 --lr 0.05 --set finetune.epochs=12 --set pretrain.lr=0.01 --set hidden=128,64",
		"alexnet": "--epochs 5 --batch 10 --lr 0.0001 --set items=40 --set ten-crop=false",
	} {
		t.Run(model, func(t *testing.T) { binary.learnsAsTheCPUDoes(t, model+" --data . "+flags) })
	}
}

// extract writes the files of a .tar.gz whose names match into the current folder.
func extract(t *testing.T, archive io.Reader, names *regexp.Regexp) {
	unzipped, err := gzip.NewReader(archive)
	check(t, err)
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if err == io.EOF {
			return
		}
		check(t, err)
		if names.MatchString(header.Name) {
			contents, err := io.ReadAll(files)
			check(t, err)
			check(t, os.MkdirAll(filepath.Dir(header.Name), 0o777))
			check(t, os.WriteFile(header.Name, contents, 0o666))
		}
	}
}
