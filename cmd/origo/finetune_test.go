package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/internal/safetensors"
)

// exportedNet leaves theirs.onnx, a net for the photos at another size.
func exportedNet(t *testing.T) {
	workspace(t)
	const net = `layer = [{type = "conv", filters = 4, size = 3, activation = "relu"}]`
	check(t, os.WriteFile("net.toml", []byte(net), 0o666))
	origo(t, "train net.toml --data photos --set image-size=8 --device cpu --steps 5 --out theirs")
	origo(t, "export theirs --onnx theirs.onnx")
}

// moved lists the tensors that two runs both have, with other values.
func moved(t *testing.T, a, b string) (names []string) {
	t.Helper()
	read := func(run string) map[string]safetensors.Tensor {
		contents, err := os.ReadFile(run + "/model.safetensors")
		check(t, err)
		file, err := safetensors.Decode(contents)
		check(t, err)
		return file.Tensors
	}
	others := read(b)
	for name, tensor := range read(a) {
		if other, ok := others[name]; ok && !bytes.Equal(tensor.Data, other.Data) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestAnONNXModelIsFineTuned(t *testing.T) {
	exportedNet(t)
	const train = "train ./theirs.onnx --device cpu --data photos "
	origo(t, train+"--freeze --steps 1 --out converted")
	want := parse[result](t, origo(t, "eval theirs --json")).Metrics["test_loss"]
	if got := parse[result](t, origo(t, "eval converted --json")).Metrics["test_loss"]; fmt.Sprintf("%.4f", got) != fmt.Sprintf("%.4f", want) {
		t.Errorf("the frozen model has a loss of %v, and had %v", got, want)
	}
	origo(t, train+"--set freeze=conv1 --steps 2 --out partly")
	if got := moved(t, "converted", "partly"); len(got) != 2 || strings.Contains(fmt.Sprint(got), "conv1") {
		t.Errorf("with conv1 frozen, %v moved", got)
	}

	check(t, os.RemoveAll("photos/top"))
	for flags, want := range map[string]string{
		"":                                  "has 3 numbers for an item, and the data needs 2",
		"--set features=input":              "replace the head too",
		"--replace-head --set features=x":   `no value "x"`,
		"--replace-head --set pool=first":   `pool is "first"`,
		"--replace-head --set mean=1,2":     "one for each of 1 channels",
		"--replace-head --set std=0":        "above 0",
		"--replace-head --set std=a":        "must be numbers",
		"--replace-head --set freeze=conv7": `"conv7" matches no parameter`,
	} {
		if got := origoIn(t.Context(), train+flags); got.status != exitBadInput || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}

	const newHead = train + "--replace-head --freeze --epochs 8 --batch 8 --out "
	trained := parse[result](t, origo(t, newHead+"whole --json"))
	if got := moved(t, "converted", "whole"); trained.Model != "theirs.onnx" || trained.Metrics["test_error"] != 0 || got != nil {
		t.Errorf("got %+v, and %v moved", trained, got)
	}
	wantResumable(t, newHead, "train 2/8", "")
	origo(t, train+"--init whole --steps 2 --out thawed")
	if got := moved(t, "whole", "thawed"); len(got) != 4 {
		t.Errorf("from the new head on, only %v moved", got)
	}

	check(t, os.Remove("theirs.onnx"))
	if got := origo(t, "predict whole photos/bottom/2.png"); !strings.Contains(got, ",bottom,") {
		t.Errorf("got %s", got)
	}
	origo(t, "export whole --onnx ours.onnx")
}
