package cpu

import (
	"fmt"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Winograd's method makes a square tile of outputs from a window of inputs. It
// transforms both those and the filter into a plane for each position in the window.
// In each plane the convolution is one GEMM over the channels: for a tile
// of 4 by 4 and a filter of 3 by 3, that is 36 multiplications for 144.
const (
	// A task takes about blockTiles tiles and blockChannels channels at a time, whose planes fit L2.
	blockTiles    = 32
	blockChannels = 64
	// cachedFloats is the largest transformed filter that stays in L2 beside them.
	cachedFloats = 64 << 10
	// minWinogradChannels is the fewest, on either side, that repay the transforms.
	minWinogradChannels = 8
)

// tiled is a batch of images seen as the windows of some result's tiles. A row of tiles is a band.
type tiled struct {
	padded
	simd.Method
	result              ir.Shape
	across, down, bands int
}

// tile chooses the method that takes the fewest multiplications, or gives nil if the
// transforms would cost more than they save. They need many channels to share each
// image's, many tiles to share the filter's, and tiles that are not mostly outside the image.
func (p *program) tile(s backend.Step, images backend.Buffer, pad ir.YX, result ir.Shape) (best *tiled) {
	w := s.Window
	if s.Planar || w.Height != w.Width || !w.IsDense() || max(w.Pad.Y, w.Pad.X) >= w.Width || min(images.Shape[3], result[3])/s.Groups < minWinogradChannels {
		return nil
	}
	fewestTiles := 32
	if s.Kind != ir.ConvFilterGrad && s.In[1].Constant != nil {
		// The filter is transformed already, and the tiles need only repay fetching it.
		fewestTiles = 16
	}
	least := result[:3].Len()*w.Height*w.Width/2 + 1
	for _, m := range simd.Methods {
		across := ceilDiv(result[2], m.Outputs)
		down := ceilDiv(result[1], m.Outputs)
		t := &tiled{padded{p.floats(images), images.Shape, pad.Y, pad.X}, m, result, across, down, result[0] * down}
		if tiles := t.bands * across; m.Taps == w.Width && tiles >= fewestTiles && tiles*t.planes() < least {
			best = t
			least = tiles * t.planes()
		}
	}
	return best
}

func (t *tiled) planes() int { return t.Window() * t.Window() }

// planes is a square of matrices.
type planes struct {
	data       []float32
	size, side int
}

// planeSize is odd in cache lines, or the same element of each plane could fall in the same set.
func planeSize(floats int) int { return (ceilDiv(floats, lineFloats) | 1) * lineFloats }

// carve takes planes from the front of some memory.
func (t *tiled) carve(memory []float32, size int) (_ planes, rest []float32) {
	return planes{memory[:t.planes()*size], size, t.Window()}, memory[t.planes()*size:]
}

func (p *planes) at(plane int) []float32 { return p.data[plane*p.size:] }

// row is the i-th row of planes, from an offset on, as a matrix with a row in each plane.
func (p *planes) row(i, offset int) simd.Rows {
	return simd.Rows{Data: p.at(i * p.side)[offset:], Stride: p.size}
}

// line is the room for one of a band's rows of pixels.
func (t *tiled) line() int { return planeSize((t.across*t.Outputs + t.Taps - 1) * blockChannels) }

// spread transforms some channels of the bands [top, bottom) into planes, which
// get a row for each tile. The rows are pitch apart, from offset on.
func (t *tiled) spread(by simd.Transform, to planes, offset, pitch int, spare []float32, top, bottom, first, channels int) {
	_, side := by.Size()
	cols := ((t.across-1)*t.Outputs + side) * channels
	lines := simd.Rows{Data: spare, Stride: planeSize(cols)}
	for band := top; band < bottom; band++ {
		for y := range side {
			t.readRow(lines.At(y, 0).Data[:cols], band/t.down, band%t.down*t.Outputs+y, first, channels)
		}
		by.Apply(lines, lines, cols)
		for i := range t.Window() {
			pixels := simd.Rows{Data: lines.At(i, 0).Data, Stride: channels}
			by.ApplyEach(t.across, to.row(i, offset+(band-top)*t.across*pitch), pitch, pixels, t.Outputs*channels, channels)
		}
	}
}

// foresee lists the pixels that spread will read for the bands [top, bottom).
func (t *tiled) foresee(w *worker, top, bottom, first, channels int) {
	row := func(band int) int {
		return min(band/t.down*t.shape[1]+band%t.down*t.Outputs, t.shape[0]*t.shape[1])
	}
	if rows := row(bottom) - row(top); rows > 0 {
		w.ahead.Add(simd.Rows{Data: t.data, Stride: t.shape[3]}.At(row(top)*t.shape[2], first), rows*t.shape[2], channels)
	}
}

// pixel is the first of a band's pixels in the result.
func (t *tiled) pixel(band int) int {
	return (band/t.down*t.result[1] + band%t.down*t.Outputs) * t.result[2]
}

// collect transforms some columns' planes back into the bands [top, bottom) of the result.
func (t *tiled) collect(w *worker, from planes, spare []float32, out *outlet, top, bottom, group, left, cols int) {
	height := t.result[1]
	width := t.result[2]
	pitch := wholeVectors(cols)
	lines := simd.Rows{Data: spare, Stride: t.across * t.Outputs * pitch}
	for band := top; band < bottom; band++ {
		for i := range t.Window() {
			pixels := simd.Rows{Data: lines.At(i, 0).Data, Stride: pitch}
			t.ToOutputs.ApplyEach(t.across, pixels, t.Outputs*pitch, from.row(i, (band-top)*t.across*pitch), pitch, pitch)
		}
		t.ToOutputs.Apply(lines, lines, lines.Stride)
		y := band % t.down * t.Outputs
		// Where the tiles fill the width, the band's rows are adjacent here as in the result.
		rows := min(t.Outputs, height-y)
		together := 1
		if width == t.across*t.Outputs {
			together = rows
		}
		for i := 0; i < rows; i += together {
			out.finish(w, simd.Rows{Data: lines.At(i, 0).Data, Stride: pitch}, group, t.pixel(band)+i*width, left, together*width, cols)
		}
	}
}

// winograd convolves x with a filter whose terms go by tap and then by channel.
func (p *program) winograd(x *tiled, filter operand, turned bool, y outlet) {
	channels := x.shape[3] / y.groups
	panel := widestPanel()
	weights := p.transformFilter(x, filter, turned, y)

	threads := ceilDiv(len(p.pool.workers), y.groups)
	streams := x.planes()*channels*y.cols > cachedFloats
	// With few tiles, fetching the filter is most of the work, so threads share out its columns.
	shares := 1
	if filter.constant != nil && streams && x.bands*x.across < threads*blockTiles {
		shares = min(threads, ceilDiv(y.cols, blockChannels))
		threads = ceilDiv(threads, shares)
	}
	blocks := min(x.bands, max(1, x.bands/ceilDiv(blockTiles, x.across)/threads)*threads)
	bands := ceilDiv(x.bands, blocks)
	tiles := bands * x.across
	rows := offsets(ir.Shape{tiles}, channels)
	terms := offsets(ir.Shape{channels}, 1)
	inSize := planeSize(tiles * channels)
	outSize := planeSize(tiles * min(blockChannels, wholeVectors(y.cols)))
	p.pool.needSpare(x.planes()*(inSize+outSize) + x.Window()*x.line())
	p.add(blocks*y.groups*shares, func(w *worker, task int) {
		group := task / blocks / shares
		first, end := span(y.cols, blockChannels, shares, task/blocks%shares)
		top, bottom := share(x.bands, blocks, task%blocks)
		in, spare := x.carve(w.spare, inSize)
		out, spare := x.carve(spare, outSize)
		for c := 0; c < channels; c += blockChannels {
			x.spread(x.FromInputs, in, c, channels, spare, top, bottom, group*channels+c, min(blockChannels, channels-c))
		}
		for left := first; left < end; left += blockChannels {
			cols := min(blockChannels, y.cols-left)
			width := wholeVectors(cols)
			w.ahead.Reset()
			y.foresee(w, group, x.pixel(top), left, x.pixel(bottom)-x.pixel(top), cols)
			if left+cols == end {
				x.foresee(w, bottom, bottom+bands, group*channels, channels)
			}
			w.ahead.Spread(x.planes() * tiles * channels * width)
			for c := 0; c < width; c += panel {
				panels := weights(group, left+c)
				for plane := range x.planes() {
					if next := panels.at(plane + 1); streams && len(next) > 0 {
						w.ahead.Reset()
						w.ahead.Add(simd.Rows{Data: next}, 1, panels.size)
					}
					simd.Tile(simd.Rows{Data: out.at(plane)[c:], Stride: width}, in.at(plane), rows[:(bottom-top)*x.across], terms,
						panels.at(plane), min(panel, width-c)/simd.Lanes(), false, &w.ahead, nil)
				}
			}
			x.collect(w, out, spare, &y, top, bottom, group, left, cols)
		}
	})
}

// transformFilter makes, for each panel of columns, planes that are packed for the
// micro-kernel: by a job of the step, unless the filter is constant. It returns a way to find them.
func (p *program) transformFilter(x *tiled, filter operand, turned bool, y outlet) func(group, left int) planes {
	const depthAtOnce = 16
	channels := x.shape[3] / y.groups
	panel := min(widestPanel(), wholeVectors(y.cols))
	panels := ceilDiv(y.cols, panel)
	size := planeSize(channels * panel)
	passes := ceilDiv(channels, depthAtOnce)
	find := func(all []float32, group, left int) planes {
		return planes{all[(group*panels+left/panel)*x.planes()*size:], size, x.Window()}
	}
	addTransform := func(p *program, all *[]float32, filter operand) {
		p.addRange(y.groups*panels*passes, x.planes()*depthAtOnce*panel, func(w *worker, from, to int) {
			for i := from; i < to; i++ {
				group := i / passes / panels
				left := i / passes % panels * panel
				first := i % passes * depthAtOnce
				cols := min(panel, y.cols-left)
				depth := min(depthAtOnce, channels-first)
				tapSize := depth * wholeVectors(cols)
				for tap := range x.Taps * x.Taps {
					plane := tap
					if turned {
						plane = x.Taps*x.Taps - 1 - tap
					}
					filter.pack(w.panels[plane*tapSize:], panel, group, tap*channels+first, depth, left, cols)
				}
				taps := simd.Rows{Data: w.panels, Stride: x.Taps * tapSize}
				x.FromTaps.Apply(taps, taps, taps.Stride)
				out := find(*all, group, left)
				x.FromTaps.ApplyEach(x.Window(), out.row(0, first*wholeVectors(cols)), x.Window()*size, simd.Rows{Data: w.panels, Stride: tapSize}, taps.Stride, tapSize)
			}
		})
	}
	floats := y.groups * panels * x.planes() * size
	if filter.constant != nil {
		layout := fmt.Sprint("winograd ", x.Outputs, x.Taps, turned, y.groups, channels, y.cols)
		all := p.prepacked(filter, layout, floats, addTransform)
		return func(group, left int) planes { return find(all, group, left) }
	}
	p.staged.need(floats)
	addTransform(p, &p.staged.data, filter)
	return func(group, left int) planes { return find(p.staged.data, group, left) }
}

// winogradFilterGrad runs the method backwards: it multiplies the planes of x and
// of dy over all tiles, and transforms their sums into taps.
func (p *program) winogradFilterGrad(x *tiled, outputGrad []float32, gradient outlet) {
	dy := *x
	dy.padded = padded{data: outputGrad, shape: x.result}
	channels := x.shape[3] / gradient.groups
	outputs := gradient.cols
	panel := widestPanel()
	height := min(channels, blockChannels)
	width := min(wholeVectors(outputs), blockChannels)
	bands := ceilDiv(blockTiles, x.across)
	count := func() int { return gradient.groups * ceilDiv(channels, height) * ceilDiv(outputs, width) }
	sums := p.newParts(gradient, x.Taps*x.Taps*channels, min(x.bands, x.bands*x.across/(4*blockTiles), 32/count()))
	// Smaller blocks repeat more of the transforms, but that is better than idle threads.
	for sums.count*count() < len(p.pool.workers) && max(height, width) > lineFloats {
		if height > width {
			height = ceilDiv(height, 2)
		} else {
			width = wholeVectors(width / 2)
		}
	}
	rowBlocks := ceilDiv(channels, height)
	colBlocks := ceilDiv(outputs, width)
	blocks := count()
	rows := offsets(ir.Shape{height}, 1)
	terms := offsets(ir.Shape{bands * x.across}, height)
	inSize := planeSize(len(terms) * height)
	outSize := planeSize(len(terms) * min(panel, width))
	sumSize := planeSize(height * width)
	p.pool.needSpare(x.planes()*(inSize+outSize+sumSize) + x.Window()*x.line())
	p.add(sums.count*blocks, func(w *worker, task int) {
		part, group := task/blocks, task%blocks/(rowBlocks*colBlocks)
		first, left := task/colBlocks%rowBlocks*height, task%colBlocks*width
		depth := min(height, channels-first)
		cols := min(width, outputs-left)
		in, spare := x.carve(w.spare, inSize)
		out, spare := x.carve(spare, outSize)
		total, spare := x.carve(spare, sumSize)
		start, end := share(x.bands, sums.count, part)
		for top := start; top < end; top += bands {
			bottom := min(top+bands, end)
			x.spread(x.FromInputs, in, 0, height, spare, top, bottom, group*channels+first, depth)
			for c := 0; c < cols; c += panel {
				used := min(panel, cols-c)
				dy.spread(x.FromOutputs, out, 0, wholeVectors(used), spare, top, bottom, group*outputs+left+c, used)
				if c == 0 {
					w.ahead.Reset()
					x.foresee(w, bottom, bottom+bands, group*channels+first, depth)
					dy.foresee(w, bottom, bottom+bands, group*outputs+left, cols)
					w.ahead.Spread(x.planes() * len(terms) * depth * cols)
				}
				for plane := range x.planes() {
					simd.Tile(simd.Rows{Data: total.at(plane)[c:], Stride: width}, in.at(plane), rows[:depth], terms[:(bottom-top)*x.across],
						out.at(plane), ceilDiv(used, simd.Lanes()), top > start, &w.ahead, nil)
				}
			}
		}

		lines := simd.Rows{Data: total.data, Stride: x.Window() * sumSize}
		x.ToTaps.ApplyEach(x.Window(), lines, sumSize, lines, sumSize, depth*width)
		for i := range x.Taps {
			taps := sums.at(part, group).At(i*x.Taps*channels+first, left)
			x.ToTaps.ApplyEach(depth, simd.Rows{Data: taps.Data, Stride: channels * taps.Stride}, taps.Stride, total.row(i, 0), width, cols)
		}
	})
	p.addParts(sums)
}
