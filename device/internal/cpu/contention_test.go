package cpu

import (
	"testing"
	"time"
)

func TestAWorkerRestsOnlyWhileItsCoreIsShared(t *testing.T) {
	var now time.Time
	var queued time.Duration
	core := contention{queued: func() time.Duration { return queued }}
	core.open(now)
	window := func(waited time.Duration) time.Duration {
		now = now.Add(contentionWindow)
		queued += waited
		return core.rest(now)
	}
	if rest := window(contentionWindow / 10); rest != 0 {
		t.Errorf("rests for %v after a short wait", rest)
	}
	first := window(contentionWindow / 2)
	if first <= 0 || first > contentionWindow {
		t.Errorf("first rests for %v", first)
	}
	var last time.Duration
	for range 20 {
		last = window(contentionWindow / 2)
	}
	if last < longestRest/2 || last > longestRest {
		t.Errorf("at last rests for %v", last)
	}
	for range 20 {
		if rest := window(0); rest != 0 {
			t.Fatalf("rests for %v with the core to itself", rest)
		}
	}
	if again := window(contentionWindow / 2); again > contentionWindow {
		t.Errorf("rests for %v at the next wait", again)
	}
}

func TestTheOthersTakeAnAbsentWorkersShare(t *testing.T) {
	p := &pool{workers: []*worker{{id: 0}, {id: 1}, {id: 2}}}
	var done [10]int
	p.run(p.newJob(len(done), func(_ *worker, task int) { done[task]++ }))
	if done != [10]int{1, 1, 1, 1, 1, 1, 1, 1, 1, 1} {
		t.Errorf("the tasks ran %v times", done)
	}
}
