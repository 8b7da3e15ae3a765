//go:build !linux

package cpu

import "time"

// runQueue stays at zero, since only Linux counts a thread's wait for a core.
type runQueue struct{}

func openRunQueue() *runQueue { return nil }

func (*runQueue) waited() time.Duration { return 0 }

func (*runQueue) close() {}
