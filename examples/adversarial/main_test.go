package main

import (
	"bytes"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

func TestABoundedChangeFoolsASavedNet(t *testing.T) {
	const side, epsilon = 8, 0.35
	dir, set := t.TempDir(), testset.Images(48, side, 1)
	model, err := models.New("convnet", set, map[string]string{"widths": "8", "steps": "60", "batch": "12"})
	if err != nil {
		t.Fatal(err)
	}
	trained, err := engine.Train(t.Context(), testdevice.CPU(t, 1), model, set, engine.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	trained.Close()
	net, err := engine.Load(testdevice.Open(t), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()

	a, err := attack(t.Context(), net, testset.Images(12, side, 1), epsilon)
	if err != nil || a.rightBefore != 12 || a.rightAfter > 3 {
		t.Fatalf("%d were right before and %d after: %v", a.rightBefore, a.rightAfter, err)
	}
	for i, v := range a.after {
		if !(v >= 0 && v <= 1 && math.Abs(float64(v-a.before[i])) <= epsilon+1e-6) {
			t.Fatalf("a pixel went from %v to %v", a.before[i], v)
		}
	}

	path := filepath.Join(dir, "fooled.png")
	if err := a.save(path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	// This is row 2 and column 3 of the second image.
	want := 255 * float64(a.after[(side+2)*side+3])
	if got := color.GrayModel.Convert(picture.At(side+3, 2*side+2)).(color.Gray).Y; math.Abs(float64(got)-want) > 0.51 {
		t.Errorf("the picture has %v where the result has %v", got, want)
	}
}
