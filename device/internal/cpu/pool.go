package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
)

// patience is how long a thread spins before it gives up its core. A step is
// dozens of jobs of microseconds each, and waking a thread takes longer than one.
const patience = 500 * time.Microsecond

// pool runs one job at a time. The caller is worker 0.
type pool struct {
	workers []*worker
	current atomic.Pointer[job]
	round   atomic.Uint64 // counts the jobs published
	closed  chan struct{}
	exited  sync.WaitGroup
}

// worker is a thread's private memory.
type worker struct {
	id     int
	asleep atomic.Bool
	wake   chan struct{}

	panels, bands, tile, dense []float32 // of a GEMM
	masks                      []uint64  // of one that skips zeros
	allTerms                   [1]uint64
	ahead                      simd.Lookahead
	evaluator                  evaluator
	spare                      []float32 // for anything else, as large as pool.needSpare was asked
}

// job is a set of independent tasks. Each worker starts on the same share every
// time, whose data is then still in its cache, and goes on to help with the rest.
type job struct {
	run     func(w *worker, task int)
	tasks   int
	cursors []cursor
	pending atomic.Int64
	// isReversed takes each share from its last task to its first.
	isReversed bool
}

type cursor struct {
	next atomic.Int64
	_    [120]byte // keeps cursors off each other's cache lines
}

func newPool(threads int) *pool {
	p := &pool{closed: make(chan struct{})}
	for id := range threads {
		p.workers = append(p.workers, &worker{
			id: id, wake: make(chan struct{}, 1), panels: newFloats(panelFloats), bands: newFloats(panelFloats), tile: newFloats(tileFloats),
			dense: newFloats(blockFloats), masks: make([]uint64, maskWords), evaluator: newEvaluator(),
		})
	}
	for _, w := range p.workers[1:] {
		p.exited.Go(func() { p.serve(w) })
	}
	return p
}

// newFloats makes a slice that starts on a cache line.
func newFloats(n int) []float32 {
	return backend.Cast[float32](aligned(make([]byte, 4*n+64), 4*n, 64))
}

func (p *pool) needSpare(floats int) {
	for _, w := range p.workers {
		if len(w.spare) < floats {
			w.spare = newFloats(floats)
		}
	}
}

func (p *pool) newJob(tasks int, run func(*worker, int)) *job {
	return &job{run: run, tasks: tasks, cursors: make([]cursor, min(tasks, len(p.workers)))}
}

func (p *pool) run(j *job) {
	if len(j.cursors) == 1 {
		for turn := range j.tasks {
			j.do(p.workers[0], j.taskAt(turn, 0, j.tasks))
		}
		return
	}
	// A worker still leaving this job's last run may take a task as soon as a
	// cursor is reset, so pending must be ready first.
	j.pending.Store(int64(j.tasks))
	for i := range j.cursors {
		from, _ := share(j.tasks, len(j.cursors), i)
		j.cursors[i].next.Store(int64(from))
	}
	p.current.Store(j)
	p.publish()
	j.drain(p.workers[0])
	for !spin(func() bool { return j.pending.Load() == 0 }) {
		runtime.Gosched()
	}
}

func (p *pool) publish() {
	p.round.Add(1)
	for _, w := range p.workers[1:] {
		if w.asleep.Load() && w.asleep.CompareAndSwap(true, false) {
			w.wake <- struct{}{}
		}
	}
}

// taskAt is the task whose turn it is, in the share [from, end).
func (j *job) taskAt(turn, from, end int) int {
	if j.isReversed {
		return from + end - 1 - turn
	}
	return turn
}

func (j *job) do(w *worker, task int) {
	w.evaluator.forget()
	w.ahead.Reset()
	j.run(w, task)
}

func (j *job) drain(w *worker) {
	for step := range j.cursors {
		i := (w.id + step) % len(j.cursors)
		from, end := share(j.tasks, len(j.cursors), i)
		for {
			turn := int(j.cursors[i].next.Add(1)) - 1
			if turn >= end {
				break
			}
			j.do(w, j.taskAt(turn, from, end))
			j.pending.Add(-1)
		}
	}
}

func (p *pool) serve(w *worker) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer simd.FlushDenormals().Restore()
	queue := openRunQueue()
	defer queue.close()
	core := contention{queued: queue.waited}
	core.open(time.Now())
	alarm := time.NewTimer(0)
	var seen uint64
	published := func() bool { return p.round.Load() != seen }
	for {
		if !spin(published) {
			w.asleep.Store(true)
			if !published() || !w.asleep.CompareAndSwap(true, false) {
				<-w.wake
			}
		}
		seen = p.round.Load()
		j := p.current.Load()
		if j == nil {
			return
		}
		j.drain(w)
		// The others take the share of a worker that is resting.
		if rest := core.rest(time.Now()); rest > 0 {
			alarm.Reset(rest)
			select {
			case <-alarm.C:
			case <-p.closed:
			}
			core.open(time.Now())
		}
	}
}

// spin waits for done, and reports whether it came within patience.
func spin(done func() bool) bool {
	var start time.Time
	for i := 1; !done(); i++ {
		simd.Relax()
		switch {
		case i%256 != 0:
		case start.IsZero():
			start = time.Now()
		case time.Since(start) > patience:
			return false
		}
	}
	return true
}

func (p *pool) close() {
	p.current.Store(nil)
	close(p.closed)
	p.publish()
	p.exited.Wait()
}
