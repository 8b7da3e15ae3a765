package cpu

import "time"

// A stepTimer charges the time of each of a program's jobs to the step that it belongs to.
type stepTimer struct {
	steps []int           // by job
	times []time.Duration // by step, and nil unless this launch is timed
	last  time.Time
}

// assign gives a step the jobs that have no step yet, of so many in all.
func (t *stepTimer) assign(step, jobs int) {
	for len(t.steps) < jobs {
		t.steps = append(t.steps, step)
	}
}

func (t *stepTimer) start() {
	if t.times != nil {
		t.last = time.Now()
	}
}

func (t *stepTimer) finished(job int) {
	if t.times != nil {
		now := time.Now()
		t.times[t.steps[job]] += now.Sub(t.last)
		t.last = now
	}
}

// LaunchTimed charges an operand that is packed once for several matmuls to the first,
// and the wait for other ranks to the step that needs their sum.
func (p *program) LaunchTimed(times []time.Duration) error {
	p.timer.times = times
	err := p.Launch()
	p.timer.times = nil
	return err
}
