package cpu

import (
	"bytes"
	"os"
	"strconv"
	"time"
)

// runQueue reads how long the thread that opened it has been ready to run, but without a core.
// Time lost to a hypervisor or to the program's own goroutines does not count.
type runQueue struct {
	file *os.File
	text [64]byte
}

// openRunQueue needs a locked thread. Where the kernel keeps no such count, it stays at zero.
func openRunQueue() *runQueue {
	file, _ := os.Open("/proc/thread-self/schedstat")
	return &runQueue{file: file}
}

func (q *runQueue) waited() time.Duration {
	n, _ := q.file.ReadAt(q.text[:], 0)
	_, rest, _ := bytes.Cut(q.text[:n], []byte(" "))
	second, _, _ := bytes.Cut(rest, []byte(" "))
	nanoseconds, _ := strconv.ParseInt(string(second), 10, 64)
	return time.Duration(nanoseconds)
}

func (q *runQueue) close() { _ = q.file.Close() }
