//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1

// supported lists the routines that this processor runs, fastest first.
func supported() []*routines {
	var sets []*routines
	if hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, &avx512)
	}
	if hasAVX2 {
		sets = append(sets, &avx2)
	}
	return append(sets, &portable)
}

// Relax is the body of a spin loop.
func Relax() { pause() }

// FloatMode is a thread's floating-point control state.
type FloatMode uint32

// FlushDenormals makes the calling thread, which must be locked, treat denormals
// as zero, and returns its former mode. Momentum that decays with no gradient
// ends in denormals, and each then costs about a hundred cycles.
func FlushDenormals() FloatMode {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	var former uint32
	if hasAVX2 {
		readMXCSR(&former)
	}
	FloatMode(former | flushToZero | denormalsAreZero).Restore()
	return FloatMode(former)
}

// Restore puts the calling thread in this mode.
func (m FloatMode) Restore() {
	if hasAVX2 {
		writeMXCSR((*uint32)(&m))
	}
}
