package simd

import "unsafe"

const (
	// stretch is the bytes that Tile fetches at a time.
	stretch = 256
	// At fullPace it fetches one at each unroll, which is at most iterationCost multiplications of vectors.
	fullPace, iterationCost = 8, 96
)

// Lookahead lists memory that will be needed soon. Tile draws it into the cache
// bit by bit while it multiplies, where a burst of prefetches would stall it.
// It is only advice, so it changes no result, and drops what it has no room for.
type Lookahead struct {
	// The assembly relies on this order. next is a byte offset into stretches, and
	// grows by pace, a power of two up to 8, at each iteration of the micro-kernel's loop.
	next, pace int
	// stretches holds addresses, which are odd if they will be written, and then zero. None is ever followed.
	stretches [4096]uintptr
	end       int
}

// Reset forgets what has not been fetched.
func (l *Lookahead) Reset() {
	l.next = 0
	l.pace = fullPace
	l.end = 0
	l.stretches[0] = 0
}

// Spread slows the fetching so that it lasts for much of some multiplications.
// At full pace it would take the buffers that bring panels from L2.
func (l *Lookahead) Spread(multiplications int) {
	for l.pace > 1 && l.end*fullPace*iterationCost*active.lanes <= multiplications*(l.pace/2) {
		l.pace /= 2
	}
}

// Add lists a matrix that will be read.
func (l *Lookahead) Add(m Rows, rows, cols int) { l.add(m, rows, cols, 0) }

// Claim lists one that will be written, so that other cores give up their copies in good time.
func (l *Lookahead) Claim(m Rows, rows, cols int) { l.add(m, rows, cols, 1) }

func (l *Lookahead) add(m Rows, rows, cols int, isWritten uintptr) {
	if m.Stride == cols {
		rows, cols = 1, rows*cols
	}
	const line = 64
	row := uintptr(unsafe.Pointer(unsafe.SliceData(m.Data)))
	n := l.end
	for range rows {
		for at, end := row&^(line-1), row+uintptr(4*cols); at < end && n < len(l.stretches)-1; at += stretch {
			l.stretches[n] = at | isWritten
			n++
		}
		row += uintptr(4 * m.Stride)
	}
	l.end, l.stretches[n] = n, 0
}
