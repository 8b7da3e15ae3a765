package cpu

import (
	"slices"
	"time"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
)

// Rehearsal partitions work for any number of threads, but runs it on one, and times each task.
type Rehearsal struct {
	*device
	programs []*rehearsed
}

func NewRehearsal(threads int) *Rehearsal { return &Rehearsal{device: New(threads, nil).(*device)} }

type rehearsed struct {
	*program
	launches int
	best     [][]time.Duration // by job and task
}

func (r *Rehearsal) Compile(steps []backend.Step) (backend.Executable, error) {
	compiled, err := r.device.Compile(steps)
	if err != nil {
		return nil, err
	}
	p := &rehearsed{program: compiled.(*program)}
	for _, j := range p.jobs {
		p.best = append(p.best, slices.Repeat([]time.Duration{time.Hour}, j.tasks))
	}
	r.programs = append(r.programs, p)
	return p, nil
}

func (p *rehearsed) Launch() error {
	defer simd.FlushDenormals().Restore()
	p.launches++
	for i, j := range p.jobs {
		for task := range j.tasks {
			start := time.Now()
			j.do(p.pool.workers[0], task)
			p.best[i][task] = min(p.best[i][task], time.Since(start))
		}
	}
	return nil
}

// Schedule assigns the tasks of the most launched program, each to the first thread
// that is free. It gives how many there are, and when the last would end.
func (r *Rehearsal) Schedule() (jobs, tasks int, end time.Duration) {
	p := slices.MaxFunc(r.programs, func(a, b *rehearsed) int { return a.launches - b.launches })
	for _, job := range p.best {
		busy := make([]time.Duration, len(r.pool.workers))
		for _, task := range job {
			busy[slices.Index(busy, slices.Min(busy))] += task
		}
		tasks = tasks + len(job)
		end = end + slices.Max(busy)
	}
	return len(p.best), tasks, end
}
