package simd

import (
	"slices"
	"testing"
)

func TestSpreadAndRowSumsKeepToTheirRows(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		const rows, stride = 3, 157
		for cols := 1; cols < stride; cols++ {
			matrix := slices.Repeat([]float32{-1}, rows*stride)
			Spread(Rows{matrix, stride}, []float32{1, 2, 3}, cols)
			want := []float32{0, 0, 0, -1}
			for i, v := range matrix {
				if v != choose(i%stride < cols, float32(1+i/stride), -1) {
					t.Fatalf("%d columns: Spread made element %d %g", cols, i, v)
				}
				matrix[i] = float32(i)
				want[i/stride] += choose(i%stride < cols, float32(i), 0)
			}
			got := slices.Repeat([]float32{-1}, rows+1)
			RowSums(got[:rows], Rows{matrix, stride}, cols)
			if !slices.Equal(got, want) {
				t.Fatalf("%d columns: the sums are %v, want %v", cols, got, want)
			}
		}
	})
}
