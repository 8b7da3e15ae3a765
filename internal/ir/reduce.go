package ir

// Sum: x[A,N,B] -> [A,B].
var Sum = define(Descriptor{Name: "Sum", IsLight: true, Axes: axes([]int{0, 0}, []int{1, Absent}, []int{2, 1})})

// Terms is a Map whose one result, of Shape [A,N,B], is summed and never stored.
type Terms struct {
	Expr
	Shape Shape
	// Centered has the Sum add the squares of their distances from their mean along N.
	// Only a back end that asks for few launches gets it.
	Centered bool
}

// ArgMax: x[R,C] -> Int32[R], the first largest element of each row.
var ArgMax = define(Descriptor{Name: "ArgMax", Axes: shared(0)})

// LogSoftmax: x[R,C] -> x - log(sum(exp(x))), by rows.
var LogSoftmax = define(Descriptor{Name: "LogSoftmax", Axes: shared(0)})

// CrossEntropy: x[R,C], Int32 classes[R] -> loss[R], largest[R], logSum[R]. By rows:
//
//	largest = max(x),  logSum = log(sum(exp(x - largest))),  loss = logSum - (x[class] - largest)
//
// The loss is 0 where the class is outside [0,C). The last two results are apart
// because their sum would round away logSum where the scores are large.
var CrossEntropy = define(Descriptor{Name: "CrossEntropy", Axes: shared(0), Inputs: only(BF16Allowed, 0)})
