// Package testdevice opens the device that tests run on, and alters what it computes.
package testdevice

import (
	"cmp"
	"os"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
)

// LooseTolerance takes the place of tf32's and bf16's tolerance for a gradient or an update
// that a ReLU, a draw or a sign decides, since rounding carries some of those across their
// thresholds. A wrong sign is off by 2, and the loss of one of two equal terms by 0.7.
func LooseTolerance(p backend.Precision) float64 {
	if p == backend.BF16 {
		return 0.5
	}
	return 0.3
}

// FewElements is the length under which an array's terms too often cancel for its own
// norm to be a scale. Under LooseTolerance, all such arrays are compared as one.
const FewElements = 32

// Open opens the device that ORIGO_TEST_DEVICE names, by default the CPU, with
// the precision in ORIGO_TEST_PRECISION. It closes with the test, which fails if
// a tuned kernel had to be replaced.
func Open(t testing.TB) *device.Device {
	t.Helper()
	return open(t, chosen(), device.Options{Precision: os.Getenv("ORIGO_TEST_PRECISION")})
}

// CPU opens the CPU, whatever the environment says; 0 threads means the default.
func CPU(t testing.TB, threads int) *device.Device {
	t.Helper()
	return open(t, "cpu", device.Options{Threads: threads})
}

// SkipUnlessCPU begins a slow test that never calls Open. A run on another device would only repeat it.
func SkipUnlessCPU(t testing.TB) {
	t.Helper()
	if name := chosen(); name != "cpu" {
		t.Skipf("this does not run on %s", name)
	}
}

func chosen() string { return cmp.Or(os.Getenv("ORIGO_TEST_DEVICE"), "cpu") }

func open(t testing.TB, name string, opts device.Options) *device.Device {
	t.Helper()
	d, err := device.Open(name, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, warning := range d.Status().Warnings {
			t.Error(warning)
		}
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}
