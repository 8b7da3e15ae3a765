package ir

// Window is the sliding window of a convolution or a pooling. It has Height by Width taps.
// The shapes of an op say how far it slides, so only the padding before the image is given.
type Window struct {
	Height, Width         int
	Stride, Dilation, Pad YX
}

// YX is a number for each axis of an image.
type YX struct{ Y, X int }

// NewWindow is an undilated window with the same stride and padding on both axes.
func NewWindow(height, width, stride, pad int) Window {
	return Window{height, width, YX{stride, stride}, YX{1, 1}, YX{pad, pad}}
}

// Down is the window's vertical axis.
func (w Window) Down() Slide { return Slide{w.Height, w.Stride.Y, w.Dilation.Y, w.Pad.Y} }

// Across is the window's horizontal axis.
func (w Window) Across() Slide { return Slide{w.Width, w.Stride.X, w.Dilation.X, w.Pad.X} }

// IsDense reports whether the window has neither stride nor dilation.
func (w Window) IsDense() bool { return w.Stride == YX{1, 1} && w.Dilation == YX{1, 1} }

// Output is the height and width that the window makes of an image that is padded alike before and after.
func (w Window) Output(height, width int) (int, int) {
	return w.Down().Outputs(height + 2*w.Pad.Y), w.Across().Outputs(width + 2*w.Pad.X)
}

// Slide is one axis of a window.
type Slide struct{ Taps, Stride, Dilation, Pad int }

// Input is the coordinate that an output reads through a tap. It may lie in the padding.
func (s Slide) Input(output, tap int) int { return output*s.Stride + tap*s.Dilation - s.Pad }

// Span is the length that the windows of some adjacent outputs cover.
func (s Slide) Span(outputs int) int { return (outputs-1)*s.Stride + (s.Taps-1)*s.Dilation + 1 }

// Outputs counts the windows that fit in a length, which includes the padding and is at least Span(1).
func (s Slide) Outputs(padded int) int { return (padded-s.Span(1))/s.Stride + 1 }

// A Phase is the inputs First, First+Stride, and so on, which the same taps read. Their gradient
// is a convolution of dy with those taps alone, in reverse, so nothing is multiplied by a gap.
type Phase struct {
	First, Inputs int
	// Slide is that convolution. It may have no taps, and its Pad may be negative.
	Slide
	// Its tap i is tap LastTap - i*TapStep of the filter.
	LastTap, TapStep int
}

// Phases divides an axis of so many inputs. They all have the same TapStep and Dilation.
func (s Slide) Phases(inputs int) []Phase {
	step := 1
	for step*s.Dilation%s.Stride != 0 {
		step++
	}
	phases := make([]Phase, min(s.Stride, inputs))
	for first := range phases {
		p := Phase{
			First: first, Inputs: (inputs-first-1)/s.Stride + 1,
			Slide: Slide{Stride: 1, Dilation: step * s.Dilation / s.Stride}, TapStep: step,
		}
		for tap := range s.Taps {
			distance := s.Input(0, tap) - first
			if distance%s.Stride == 0 {
				p.Taps++
				p.LastTap = tap
				p.Pad = distance / s.Stride
			}
		}
		phases[first] = p
	}
	return phases
}
