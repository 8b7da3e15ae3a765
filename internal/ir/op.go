package ir

// Op is an operation with its attributes. Those that its kind does not mention
// are zero.
//
// A back end that asks for them also gets three joined forms:
//
//   - A Sum with Terms has no x. Its Expr is an epilogue.
//   - A MaxPool with a Norm pools the LRN of x.
//   - An LRNGrad with a Window takes x[N,H,W,C] and the two inputs of the
//     MaxPoolGrad that makes its dy.
//
// The last two have channels in fours, a Norm.Size of at most MaxJoinedNorm, and a
// Window of at most MaxJoinedTaps.
type Op struct {
	Kind Kind
	// Shape is the shape of the first result, before any epilogue.
	Shape Shape
	// Expr is the body of a Map, or the epilogue of a kind that has one.
	Expr           Expr
	TransA, TransB bool
	// RepeatA and RepeatB have a bit for each batch axis along which a MatMul broadcasts that operand.
	RepeatA, RepeatB uint8
	Reverse          bool
	// Causal and Scale belong to attention.
	Causal bool
	Scale  float32
	Window Window
	Groups int
	// Planar says that the images of a Conv, whatever their shape says, lie as [N,C,H,W]. Only
	// a back end that asks gets that, for one group of at most MaxPlanes channels.
	Planar bool
	// Pool joins a ConvFilterGrad, of one group and no dilation across, to the MaxPoolGrad of that
	// window, whose two inputs then take the place of dy. Only a back end that asks gets that.
	Pool  Window
	Norm  Norm
	View  View
	Terms Terms
}

// AllReduce: x of a four-byte type -> the sum of every rank's x. A second input is the
// result of the AllReduce before, and only keeps them in the same order on all ranks.
var AllReduce = define(Descriptor{Name: "AllReduce"})
