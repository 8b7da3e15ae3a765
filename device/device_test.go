package device_test

import (
	"strings"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestBadRequestsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		name string
		opts device.Options
		want string
	}{
		{"gpu", device.Options{}, `unknown device "gpu"`},
		{"cuda:-1", device.Options{}, "unknown device"},
		{"cpu", device.Options{Precision: "fp8"}, `precision "fp8"`},
		{"cpu", device.Options{Precision: "tf32"}, "needs a GPU"},
		{"cpu", device.Options{Precision: "bf16"}, "needs a GPU"},
		{"cuda:0,cpu", device.Options{}, "unknown device"},
		{"cuda:1,cuda:1", device.Options{}, "cuda:1 twice"},
		{"cpu", device.Options{Threads: -1}, "threads is -1"},
	} {
		if _, err := device.Open(c.name, c.opts); !fault.IsInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Open(%q, %+v): got %v, want %q", c.name, c.opts, err, c.want)
		}
	}
}

func TestOnlyAutoFallsBack(t *testing.T) {
	if _, err := device.GPUs(); err == nil {
		t.Skip("there is a GPU")
	}
	if _, err := device.Open("cuda", device.Options{}); err == nil {
		t.Error("cuda opened without a GPU")
	}
	d, err := device.Open("auto", device.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if status := d.Status(); status.Name != "cpu" || status.Fallback == "" {
		t.Errorf("got %+v, want the CPU and a reason", status)
	}
	if err := d.Close(); err != nil {
		t.Error(err)
	}
}

// Momentum that gets no gradient decays towards denormals, which are slow. It
// must reach zero instead, on every thread, and leave the caller's arithmetic alone.
func TestDenormalsAreFlushed(t *testing.T) {
	store := engine.NewStore(testdevice.CPU(t, 3), 1)
	defer store.Close()
	g := store.Graph()
	velocity := g.State("velocity", engine.Exactly(1e-36), 1<<20)
	g.Assign(velocity, velocity.Scale(0.001))
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	values, _ := store.Get("velocity")
	for i, v := range values {
		if v != 0 {
			t.Fatalf("element %d is %g", i, v)
		}
	}
	if tiny := (values[0] + 1e-36) * 0.001; tiny == 0 {
		t.Error("the caller's thread still flushes")
	}
}
