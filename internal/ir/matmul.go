package ir

// MatMul: a[M,K], b[K,N] -> [M,N]. TransA means that a is stored as [K,M],
// TransB that b is stored as [N,K].
var MatMul = define(Descriptor{Name: "MatMul", HasEpilogue: true, Axes: matMulAxes, Inputs: everywhere(BF16Required)})

func matMulAxes(op Op, _ int) [][]int {
	rows := map[bool]int{false: 0, true: 1}
	a, b := rows[op.TransA], rows[op.TransB]
	return [][]int{{a, Absent, 0}, {Absent, 1 - b, 1}, {1 - a, b, Absent}}
}
