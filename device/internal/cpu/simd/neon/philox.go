package main

// philox emits Philox4x32-10, with a counter in each lane.
func philox() string {
	return "uniform: " + define("neonUniform", declared("uniform"), func(r *routine) {
		dst := r.argument("dst")
		keys := r.argument("keys")
		counter := r.broadcastArgument("counter")
		step := r.broadcastArgument("step")
		r.into(add, counter, counter, r.literal([lanes]uint32{0, 1, 2, 3}))
		// mix multiplies x, and gives the product's high words with y and a key in them, and its low words.
		mix := func(x *vector, multiplier uint32, y *vector, key int) (high, low *vector) {
			front := r.apply(umull, x, r.bits(multiplier))
			back := r.apply(umull2, x, r.bits(multiplier))
			return r.apply(eor, r.apply(eor, y, r.broadcast(keys, 8*key)), r.apply(oddWords, front, back)), r.apply(evenWords, front, back)
		}
		r.repeat(r.argument("batches"), func() {
			state := [4]*vector{counter, r.bits(0), step, r.bits(0)}
			for round := range 10 {
				c := state
				state[0], state[1] = mix(c[2], 0xCD9E8D57, c[1], 2*round)
				state[2], state[3] = mix(c[0], 0xD2511F53, c[3], 2*round+1)
			}
			for i, words := range r.transposed(state) {
				r.store(r.apply(fmul, r.apply(scvtf, r.apply(ushr(8), words)), r.constant(0x1p-24)), address{base: dst, offset: i * vectorBytes})
			}
			r.emit("ADD $%d, %s", len(state)*vectorBytes, dst)
			r.into(add, counter, counter, r.bits(lanes))
		})
	}) + ",\n"
}
