package parity

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/safetensors"
)

const (
	steps       = 20
	batchPrefix = "batch."
)

type record map[string]safetensors.Tensor

func readRecord(t *testing.T, path string) record {
	contents, err := os.ReadFile(path)
	check(t, err)
	file, err := safetensors.Decode(contents)
	check(t, err)
	return file.Tensors
}

// names lists the tensors that have a role.
func (r record) names(role string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if name, ok := strings.CutPrefix(key, role+"/"); ok {
			names = append(names, name)
		}
	}
	return names
}

func (r record) row(key string, step int) []float32 {
	rows := r[key].Data
	return backend.Cast[float32](slices.Clone(rows[step*len(rows)/steps : (step+1)*len(rows)/steps]))
}

// given is the value that PyTorch's variable had before a step.
func (r record) given(name string, shape ir.Shape, step int) []float32 {
	if stored := r.row("given/"+name, step); len(stored) > 0 {
		return stored
	}
	scale := 1.0
	if !strings.HasPrefix(name, batchPrefix) {
		scale = 1 / math.Sqrt(float64(shape[min(1, len(shape)-1):].Len()))
	}
	values := make([]float32, shape.Len())
	for i, v := range noise(name, step, len(values)) {
		values[i] = float32(v * scale)
	}
	return values
}

// A distance is the norm of a difference from PyTorch's numbers, and the norm of those.
type distance struct{ difference, norm float64 }

// join gives the distance of two tensors taken as one.
func (d distance) join(other distance) distance {
	return distance{math.Hypot(d.difference, other.difference), math.Hypot(d.norm, other.norm)}
}

func (d distance) relative() float64 { return d.difference / max(d.norm, math.SmallestNonzeroFloat64) }

func (r record) distance(key string, step int, got []float32) distance {
	row := r.row(key, step)
	norm, difference := float64(row[0]), make([]float64, len(row)-1)
	for i, sign := range noise(key, step, len(got)) {
		difference[i%len(difference)] += math.Copysign(1, sign) * float64(got[i])
	}
	for i, want := range row[1:] {
		difference[i] -= float64(want)
	}
	return distance{floats.Norm(difference, 2), norm}
}

// noise is uniform in [-1,1), from SplitMix64. interop/parity.py has its twin.
func noise(name string, step, count int) []float64 {
	values, seed := make([]float64, count), uint64(crc32.ChecksumIEEE(fmt.Append(nil, name, " ", step)))
	for i := range values {
		z := (seed<<32 + uint64(i)) * 0x9E3779B97F4A7C15
		z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		values[i] = float64(z>>40)/(1<<23) - 1
	}
	return values
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
