package cpu_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/device"
	"github.com/origo/origo/device/internal/cpu"
	"github.com/origo/origo/internal/backend"
)

// BenchmarkBalance shows how well the workloads split, on a machine of any size. The
// speed-up is a bound: it counts uneven and repeated work, but no contention.
func BenchmarkBalance(b *testing.B) {
	for _, name := range bench.Cases() {
		var alone time.Duration
		for _, threads := range []int{1, 16, 64} {
			b.Run(fmt.Sprint(name, "/", threads), func(b *testing.B) {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				r := cpu.NewRehearsal(threads)
				defer func() { _ = r.Close() }()
				d := (*device.Device)(backend.NewHandle(r, backend.Settings{}))
				if _, err := bench.Run(b.Context(), d, name, bench.Options{Duration: time.Second}); err != nil {
					b.Fatal(err)
				}
				jobs, tasks, end := r.Schedule()
				if threads == 1 {
					alone = end
				}
				b.ReportMetric(float64(end), "ns/op")
				b.ReportMetric(float64(jobs), "jobs")
				b.ReportMetric(float64(tasks), "tasks")
				b.ReportMetric(float64(alone)/float64(end), "speed-up")
			})
		}
	}
}
