package ir

// Gather: table[R,C] of any type, Int32 rows[N] -> [N,C]. A row number
// outside the table gives zeros.
var Gather = define(Descriptor{Name: "Gather", Axes: axes([]int{Absent, 0, 0}, []int{1, Absent, 1})})

// ScatterAdd: x[N,C], Int32 rows[N] -> [R,C], where row r is the sum of the x[n] with
// rows[n] = r, added in the same order in every run. A row number outside [0,R) adds nothing.
var ScatterAdd = define(Descriptor{Name: "ScatterAdd", Axes: axes([]int{0, 0, Absent}, []int{1, Absent, 1})})

// Copy: x of a four-byte type -> the dense array of Shape, of at most
// MaxRank axes, that View reads from it. It slices, transposes and broadcasts.
var Copy = define(Descriptor{Name: "Copy", IsLight: true})

// MaxRank is the most axes that a Copy has.
const MaxRank = 6

// View reads the element at Offset + Σ index[axis]*Strides[axis].
type View struct {
	Offset  int
	Strides []int
}

// Concat: any number of [R,Ci] of one four-byte type -> [R,sum of Ci].
var Concat = define(Descriptor{Name: "Concat", IsLight: true, Axes: shared(0, 1)})
