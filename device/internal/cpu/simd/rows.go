package simd

import "unsafe"

// Spread fills each row of dst with the matching element of column.
func Spread(dst Rows, column []float32, cols int) {
	active.spread(&column[0], dst.first(len(column), cols), dst.Stride, len(column), cols)
}

// Fill sets every element of dst to v.
func Fill(dst []float32, v float32) {
	if len(dst) > 0 {
		dst[0] = v
		Spread(Rows{Data: dst}, dst[:1], len(dst))
	}
}

// RowSums sets each element of column to the sum of the matching row of src.
// The order of the additions depends only on cols.
func RowSums(column []float32, src Rows, cols int) {
	active.rowSums(&column[0], src.first(len(column), cols), src.Stride, len(column), cols)
}

func portableSpread(column, matrix *float32, stride, rows, cols int) {
	for i := range rows {
		v := *at(column, i)
		row := unsafe.Slice(at(matrix, i*stride), cols)
		for j := range row {
			row[j] = v
		}
	}
}

// portableRowSums keeps four sums, so that no addition waits for the last.
func portableRowSums(column, matrix *float32, stride, rows, cols int) {
	for i := range rows {
		row := unsafe.Slice(at(matrix, i*stride), cols)
		var a, b, c, d float32
		for ; len(row) >= 4; row = row[4:] {
			a += row[0]
			b += row[1]
			c += row[2]
			d += row[3]
		}
		for _, v := range row {
			a += v
		}
		*at(column, i) = a + b + (c + d)
	}
}
