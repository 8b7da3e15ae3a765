package ir

// ToInt32: x[N] -> Int32[N], rounded towards zero. NaN, and a magnitude of 2^31 or more, give -1.
var ToInt32 = define(Descriptor{Name: "ToInt32", Axes: shared(0)})

// Increment: an Int32 scalar -> the next integer. It may run in place.
var Increment = define(Descriptor{Name: "Increment", IsLight: true})
