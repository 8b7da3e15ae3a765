package data

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// realFiles finds files in the folder that ORIGO_DATA names, which holds:
//
//	mnist/                         the four IDX files
//	cifar10/cifar10-subset.tar.gz  500 training and 100 test photos a class, in class folders
//	text/input.txt                 char-rnn's tiny Shakespeare
//	tables/                        Palmer Station's penguins.csv, the Zurich monthly-sunspots.csv,
//	                               and winequality-red.csv of Cortez and others
//	formats/exif/                  the eight orientation_N.jpg of disintegration/imaging
//	formats/jpeg/                  baseline, progressive, CMYK and grey JPEGs from Go's
//	                               image/testdata, with their PNGs
//	formats/pngsuite/              32 by 32 PngSuite images, with flat RGBA values in expected/NAME.json
func realFiles(t *testing.T, pattern string) []string {
	dir := os.Getenv("ORIGO_DATA")
	if dir == "" {
		t.Skip("set ORIGO_DATA to a folder of real data to run this; the comment on realFiles lists its files")
	}
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("ORIGO_DATA has no %s: %v", pattern, err)
	}
	return paths
}

func loadReal(t *testing.T, path string, opts Options) (train, test *Set) {
	train, test, err := Load(t.Context(), path, opts)
	check(t, err)
	return train, test
}

func TestRealMNIST(t *testing.T) {
	train, test := loadReal(t, realFiles(t, "mnist")[0], Options{})
	var sums []string
	for _, set := range []*Set{train, test} {
		var labels []byte
		for _, label := range set.Targets.Int32s() {
			labels = append(labels, byte(label))
		}
		n := uint32(set.Len())
		sums = append(sums, fmt.Sprintf("%x", md5.Sum(idx(set.Inputs.Uint8s(), n, 28, 28))), fmt.Sprintf("%x", md5.Sum(idx(labels, n))))
	}
	equal(t, "md5s of the original files", sums,
		"6bbc9ace898e44ae57da46a324031adb", "a25bea736e30d166cdddb491f175f624",
		"2646ac647ad5339dbf082846283269ea", "27ae3e4e09519cfbb04c329615203637")
}

func TestRealPhotos(t *testing.T) {
	train, test := loadReal(t, realFiles(t, "cifar10/cifar10-subset.tar.gz")[0], Options{})
	equal(t, "shape", train.Inputs.Shape(), 5000, 32, 32, 3)
	equal(t, "test shape", test.Inputs.Shape(), 1000, 32, 32, 3)
	equal(t, "classes", train.Classes, strings.Fields("airplane automobile bird cat deer dog frog horse ship truck")...)
}

func TestRealText(t *testing.T) {
	set, _ := loadReal(t, realFiles(t, "text/input.txt")[0], Options{})
	equal(t, "items and symbols", []int{set.Len(), len(set.Classes)}, 11153, 65)
}

func TestRealOrientations(t *testing.T) {
	set, _ := loadReal(t, realFiles(t, "formats/exif")[0], Options{})
	equal(t, "shape", set.Inputs.Shape(), 8, 70, 50, 1)
	pix := set.Inputs.Uint8s()
	for i := range 8 {
		near(t, fmt.Sprint("orientation ", i+1), pix[i*70*50:][:70*50], pix[:70*50], 4)
	}
}

func TestRealJPEGs(t *testing.T) {
	for _, path := range realFiles(t, "formats/jpeg/*.jpeg") {
		reference := strings.TrimSuffix(strings.TrimSuffix(path, ".jpeg"), ".progressive") + ".png"
		want, _ := loadReal(t, reference, Options{})
		got, _ := loadReal(t, path, Options{})
		near(t, path, got.Inputs.Uint8s(), want.Inputs.Uint8s(), 8)
	}
}

func TestRealPNGs(t *testing.T) {
	for _, path := range realFiles(t, "formats/pngsuite/*.png") {
		name := strings.TrimSuffix(filepath.Base(path), ".png")
		content, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expected", name+".json"))
		check(t, err)
		var rgba []float64
		check(t, json.Unmarshal(content, &rgba))
		full := 255.0
		if strings.HasSuffix(name, "16") {
			full = 65535
		}
		var want []uint8
		for ; len(rgba) > 0; rgba = rgba[4:] {
			for _, v := range rgba[:3] {
				want = append(want, uint8(math.Round(255*(1-(1-v/full)*rgba[3]/full))))
			}
		}
		got, _ := loadReal(t, path, Options{Schema: &Schema{Kind: Images, Shape: []int{32, 32, 3}}})
		near(t, name, got.Inputs.Uint8s(), want, 1)
	}
}

func TestRealTables(t *testing.T) {
	train, test := loadReal(t, realFiles(t, "tables/penguins.csv")[0], Options{Target: "species", HoldOut: true})
	equal(t, "rows", []int{train.Len(), test.Len()}, 276, 68)
	equal(t, "classes", train.Classes, "Adelie", "Chinstrap", "Gentoo")
	equal(t, "sexes", train.Columns[5].Categories, "female", "male")

	wine, _ := loadReal(t, realFiles(t, "tables/winequality-red.csv")[0], Options{Target: "quality", TargetAs: "number"})
	equal(t, "shape", wine.Inputs.Shape(), 1599, 11)
	equal(t, "qualities", wine.Targets.Float32s()[:4], 5, 5, 5, 6)
	if alcohol := wine.Columns[10].Scale.Mean; math.Abs(alcohol-10.423) > 1e-3 {
		t.Errorf("mean alcohol is %v", alcohol)
	}
}

// Repeating the last value is known to miss the last fifth by 20.1.
func TestRealSunspots(t *testing.T) {
	_, test := loadReal(t, realFiles(t, "tables/monthly-sunspots.csv")[0], Options{Kinds: recurrentKinds, HoldOut: true})
	equal(t, "shape", test.Inputs.Shape(), 2820/5, 48, 1)
	scale, squares := test.Columns[0].Scale, 0.0
	for i, target := range test.Targets.Float32s() {
		miss := float64(test.Inputs.Float32s()[48*i+47])*scale.Deviation + scale.Mean - float64(target)
		squares += miss * miss
	}
	equal(t, "rmse", []string{fmt.Sprintf("%.1f", math.Sqrt(squares/float64(test.Len())))}, "20.1")
}
