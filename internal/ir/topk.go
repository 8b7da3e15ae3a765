package ir

// TopK: x[R,C] -> Int32[R,K], the indices of the K largest elements of each row, largest
// first. NaN is larger than any number, and of equal elements the earlier comes first.
var TopK = define(Descriptor{Name: "TopK", Axes: shared(0)})
