package bench

import (
	"testing"
	"time"

	"github.com/origo/origo/internal/testkit/testdevice"
)

// BenchmarkCases is for profiling.
func BenchmarkCases(b *testing.B) {
	for _, name := range Cases() {
		b.Run(name, func(b *testing.B) {
			r, err := Run(b.Context(), testdevice.Open(b), name, Options{Duration: 3 * time.Second})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(1e6*r.MsPerStep, "ns/op")
		})
	}
}
