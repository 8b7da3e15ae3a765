package ir

// MaxPool: x[N,H,W,C] -> y[N,OH,OW,C], tap[N,OH,OW,C]. tap is the float
// ky*Window.Width+kx of the first largest element; padding never wins. The window has no dilation.
// A window that holds NaN gives NaN, and any tap.
var MaxPool = define(Descriptor{
	Name: "MaxPool", Axes: shared(0),
	Inputs: everywhere(BF16Preferred), Results: poolResults,
})

// exactTaps is how far bf16 counts.
const exactTaps = 256

func poolResults(op Op, i int, _ Shape) Constraint {
	if i == 1 && op.Window.Height*op.Window.Width > exactTaps {
		return FP32Only
	}
	return BF16Allowed
}

// MaxPoolGrad: dy, tap -> dx.
var MaxPoolGrad = define(Descriptor{
	Name: "MaxPoolGrad", HasEpilogue: true, Axes: shared(0),
	Inputs: everywhere(BF16Preferred),
})

// LRN: x[R,C] -> x * s^-Beta, where s is K + Alpha times the sum of x² over
// the Size (odd) channels centred on each one, cut off at the row's ends.
var LRN = define(Descriptor{
	Name: "LRN", Axes: shared(0),
	Inputs: everywhere(BF16Preferred), Results: everywhere(BF16Allowed),
})

// LRNGrad: x, dy -> dx.
var LRNGrad = define(Descriptor{
	Name: "LRNGrad", HasEpilogue: true, Axes: shared(0),
	Inputs: everywhere(BF16Preferred),
})

// Norm holds the constants of LRN.
type Norm struct {
	Size           int
	K, Alpha, Beta float32
}

// The largest LRN and pooling window that are joined.
const (
	MaxJoinedNorm = 9
	MaxJoinedTaps = 32 * 32
)

// Crop: x[N,H,W,C], place[N,3] -> [N,OH,OW,OC]. A row of place holds whole
// numbers: top, left, and 1 to mirror the result. Outside x reads as zero, as do
// channels from C on.
var Crop = define(Descriptor{Name: "Crop", Axes: shared(0), Inputs: cropInputs, Results: everywhere(BF16Allowed)})

// cropInputs lets a Crop that pads the channels of a convolution's operand read bf16.
func cropInputs(op Op, i int, shape Shape) Constraint {
	if i == 0 && op.Shape[3] > shape[3] {
		return BF16Preferred
	}
	return FP32Only
}

// Warp: x[N,H,W,C], place[N,OH,OW,2] -> [N,OH,OW,C], x interpolated
// bilinearly at each place's row and column. Outside x reads as zero.
var Warp = define(Descriptor{Name: "Warp", Axes: shared(0)})
