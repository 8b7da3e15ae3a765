package ir

// Images are [N,H,W,C], and filters [KH,KW,C/Groups,O].

// MaxPlanes bounds the channels of a Planar convolution.
const MaxPlanes = 4

// Conv: x[N,H,W,C], filter -> y[N,OH,OW,O], a cross-correlation over Window.
// Group g maps the g-th share of C to the g-th share of O.
var Conv = define(Descriptor{
	Name: "Conv", HasEpilogue: true, Axes: axes([]int{0, Absent, 0}),
	Inputs: everywhere(BF16Required), Results: everywhere(BF16Preferred),
})

// ConvInputGrad: dy, filter -> dx. It is also the transposed convolution.
var ConvInputGrad = define(Descriptor{
	Name: "ConvInputGrad", HasEpilogue: true, Axes: axes([]int{0, Absent, 0}),
	Inputs: everywhere(BF16Required), Results: everywhere(BF16Preferred),
})

// ConvFilterGrad: x, dy -> the filter's gradient.
var ConvFilterGrad = define(Descriptor{
	Name: "ConvFilterGrad", HasEpilogue: true, Axes: axes([]int{0, 0, Absent}),
	Inputs: everywhere(BF16Required),
})
