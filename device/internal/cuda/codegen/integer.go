package codegen

// toInt gives -1, which is in no table, for what an int32 cannot hold.
func (w *writer) toInt(x operand) operand {
	fits := w.test("setp.lt.f32", w.op("abs.f32", x), float(1<<31))
	return w.op("selp.b32", w.op("cvt.rzi.s32.f32", x), "-1", fits)
}

// floorDiv rounds down, and gives 0 for a divisor of 0.
func (w *writer) floorDiv(a, b operand) operand {
	// PTX leaves a/0 undefined, and the least int32 over -1 overflows. For both, a*b is the answer.
	isTrivial := w.test("setp.le.u32", w.op("add.s32", b, "1"), "1")
	divisor := w.op("selp.b32", "1", b, isTrivial)
	quotient := w.op("div.s32", a, divisor)
	isInexact := w.test("setp.ne.s32", w.op("mul.lo.s32", quotient, divisor), a)
	wasRoundedUp := w.test("setp.lt.and.s32", w.op("xor.b32", a, divisor), "0", isInexact)
	floor := w.op("selp.b32", w.op("sub.s32", quotient, "1"), quotient, wasRoundedUp)
	return w.op("selp.b32", w.op("mul.lo.s32", a, b), floor, isTrivial)
}
