package cpu

import (
	"math/rand/v2"
	"time"
)

const (
	// contentionWindow spans several of the scheduler's time slices.
	contentionWindow = 20 * time.Millisecond
	longestRest      = time.Second
)

// contention tells a worker when to leave its core to other programs. One that shares
// a core spins on their time, and holds up every job in which it is preempted.
type contention struct {
	// queued is how long the thread has waited for a core, in all.
	queued func() time.Duration

	since        time.Time
	queuedBefore time.Duration
	backoff      time.Duration
}

// open starts a window.
func (c *contention) open(now time.Time) {
	c.since = now
	c.queuedBefore = c.queued()
}

// rest is how long to stay out of the jobs, if the thread has waited for a quarter of a
// window. It doubles while that goes on, and is random so that workers come back one by one.
func (c *contention) rest(now time.Time) time.Duration {
	window := now.Sub(c.since)
	if window < contentionWindow {
		return 0
	}
	before := c.queuedBefore
	c.open(now)
	if c.queuedBefore-before < window/4 {
		c.backoff /= 2
		return 0
	}
	c.backoff = min(max(2*c.backoff, contentionWindow), longestRest)
	return c.backoff/2 + rand.N(c.backoff/2)
}
