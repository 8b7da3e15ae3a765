package codegen

import "github.com/origo/origo/internal/ir"

// Map is the job of running a program that has no Head. A thread takes a few quads,
// a fixed distance apart, and there is no loop.
type Map Program

// threadsPerMultiprocessor is the fewest that a job leaves each, as it gives threads more work.
const threadsPerMultiprocessor = 128

// The number of elements is an argument, so the updates of an optimizer share their code.
func (m Map) write(w *writer, block operand, c card) footprint {
	p := Program(m)
	quads, rest := p.Elements/quad, p.Elements%quad
	unroll := unrolling(quad*p.bytesLoaded(), len(p.Instrs))
	for unroll > 1 && quads/unroll < threadsPerMultiprocessor*c.multiprocessors {
		unroll /= 2
	}
	group := p.groupThreads(unroll)
	thread := w.scaled(block, Threads, w.thread())
	end := w.op("cvt.u32.u64", w.argument(uint64(quad*quads)))

	if quads > 0 {
		groups, member := w.divide(thread, group)
		first := w.scaled(w.scaled(groups, unroll*group, member), quad, "0")
		w.when(w.test("setp.lt.u32", first, end), func() {
			from := &origin{base: first, period: quad * group}
			spans := []span{{base: first, lanes: quad, origin: from}}
			for i := 1; i < unroll; i++ {
				exists := w.test("setp.gt.u32", w.op("sub.u32", end, first), integer(i*from.period))
				spans = append(spans, span{first, i * from.period, quad, exists, from})
			}
			if unroll == 1 {
				spans[0].origin = nil
			}
			w.run(p, spans, unknown(p, unroll))
		})
	}
	if rest > 0 {
		w.when(w.test("setp.lt.u32", thread, integer(rest)), func() {
			w.run(p, []span{{base: w.op("add.s32", end, thread), lanes: 1}}, unknown(p, 1))
		})
	}
	threads := quads/(unroll*group)*group + min(quads%(unroll*group), group)
	return footprint{blocks: ceilDiv(max(threads, rest), Threads)}
}

// maxPeriod bounds a group, so that its last turn leaves few threads idle.
const maxPeriod = 4096

// groupThreads is how many threads take neighbouring quads, before each moves on by
// that many. If that is a whole number of rows, a thread reads a bias once.
func (p Program) groupThreads(unroll int) int {
	period := quad
	for _, in := range p.Instrs {
		length := in.Access.Div * in.Access.Mod
		if unroll > 1 && in.Opcode == ir.Load && in.Access.Mod > 1 && length < p.Elements && lcm(period, length) <= maxPeriod {
			period = lcm(period, length)
		}
	}
	return ceilDiv(quad*Threads, period) * period / quad
}

func lcm(a, b int) int {
	product := a * b
	for b > 0 {
		a, b = b, a%b
	}
	return product / a
}
