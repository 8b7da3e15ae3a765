package main

// rowRoutines emits those that go between a matrix and a number for each of its rows.
func rowRoutines() string {
	spreads := define("neonSpread", declared("rowFunc"), func(r *routine) {
		v := r.keep()
		r.eachRow(func(column integer, overRow func(func([]address))) {
			r.move(v, r.broadcast(column, 0))
			overRow(func(at []address) { r.store(v, at[0]) })
		})
	})
	sums := define("neonRowSums", declared("rowFunc"), func(r *routine) {
		// Each vector of an iteration has a sum of its own, so that no addition waits for the last.
		var sums [cheap]*vector
		for i := range sums {
			sums[i] = r.keep()
		}
		r.eachRow(func(column integer, overRow func(func([]address))) {
			for _, sum := range sums {
				r.into(eor, sum, sum, sum)
			}
			// The load of a single float clears the other lanes.
			overRow(func(at []address) {
				sum := sums[at[0].offset/vectorBytes]
				r.into(fadd, sum, sum, r.load(at[0]))
			})
			total := r.apply(fadd, r.apply(fadd, sums[0], sums[1]), r.apply(fadd, sums[2], sums[3]))
			r.into(faddp, total, total, total)
			r.into(faddp, total, total, total)
			r.store(total, address{base: column, single: true})
		})
	})
	return "spread: " + spreads + ",\nrowSums: " + sums + ",\n"
}

func (r *routine) eachRow(body func(column integer, overRow func(func([]address)))) {
	column := r.argument("column")
	row := r.argument("matrix")
	stride := r.strideArgument("stride")
	cols := r.argument("cols")
	r.repeat(r.argument("rows"), func() {
		body(column, func(visit func([]address)) { r.sweep(cols, cheap, []integer{row}, visit) })
		r.emit("ADD $4, %s", column)
		r.emit("ADD %s, %s", stride, row)
	})
}
