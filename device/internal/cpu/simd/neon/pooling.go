package main

import "math"

// pooling emits max pooling and its gradient. Both walk a run of pixels, and for
// each vector of channels visit a list of taps: pairs of an offset and a label.
func pooling() string {
	forward := define("neonMaxPool", declared("poolFunc"), func(r *routine) {
		best := r.keep()
		winner := r.keep()
		r.overPixels("src", func(dst, labels, src address, taps integer) {
			r.move(best, r.constant(float32(math.Inf(-1))))
			r.move(winner, r.broadcast(taps, 4))
			r.overTaps(taps, []address{src}, func(label *vector, tapped []*vector) {
				v := tapped[0]
				largerOrNaN := r.apply(orn, r.apply(fcmgt, v, best), r.apply(fcmeq, v, v))
				r.into(bit, best, v, largerOrNaN)
				r.into(bit, winner, label, largerOrNaN)
			})
			r.store(best, dst)
			r.store(winner, labels)
		})
	})
	backward := define("neonMaxPoolGrad", declared("poolFunc"), func(r *routine) {
		sum := r.keep()
		r.overPixels("dst", func(dst, labels, src address, taps integer) {
			r.into(eor, sum, sum, sum)
			r.overTaps(taps, []address{labels, src}, func(label *vector, tapped []*vector) {
				r.into(fadd, sum, sum, r.apply(and, r.apply(fcmeq, tapped[0], label), tapped[1]))
			})
			r.store(sum, dst)
		})
	})
	return "maxPool: " + forward + ",\nmaxPoolGrad: " + backward + ",\n"
}

// overPixels steps the array named wide by stride, and the others by one pixel.
func (r *routine) overPixels(wide string, body func(dst, labels, src address, taps integer)) {
	pointers := []integer{r.argument("dst"), r.argument("labels"), r.argument("src")}
	stride := r.argument("stride")
	channels := r.argument("channels")
	taps := r.argument("taps")
	r.repeat(r.argument("pixels"), func() {
		r.sweep(channels, 1, pointers, func(at []address) { body(at[0], at[1], at[2], taps) })
		for i, array := range []string{"dst", "labels", "src"} {
			step := channels
			if array == wide {
				step = stride
			}
			r.emit("ADD %s<<2, %s", step, pointers[i])
		}
	})
}

// overTaps visits each tap's label, and its vector from each of some origins.
func (r *routine) overTaps(taps integer, origins []address, visit func(label *vector, tapped []*vector)) {
	tap := r.copyOf(taps)
	offset := r.integer()
	pixel := r.integer()
	r.repeat(r.argument("count"), func() {
		label := r.broadcast(tap, 4)
		r.emit("MOVW.P 8(%s), %s", tap, offset)
		var tapped []*vector
		for _, origin := range origins {
			r.emit("ADD %s<<2, %s, %s", offset, origin.base, pixel)
			tapped = append(tapped, r.load(origin.on(pixel)))
		}
		visit(label, tapped)
	})
}
