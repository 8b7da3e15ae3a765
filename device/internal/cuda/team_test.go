//go:build cuda

package cuda

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/origo/origo/device/internal/cuda/driver"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// openLoneRank gives a GPU with a communicator of its own, and a plan that has run an all-reduce on that.
// The test is to close the GPU, so that no cleanup joins a wait that never ends.
func openLoneRank(t *testing.T) (rig, backend.Executable) {
	simulate(t)
	g, err := open(0, "")
	must(t, err)
	r := rig{g, t}
	must(t, driver.LoadNCCL())
	meeting, err := driver.NewMeeting()
	must(t, err)
	must(t, r.do("joining", func() (err error) {
		r.communicator, err = driver.Meet(meeting, 0, 1)
		return err
	}))
	in, out := r.upload(counting(8)), r.empty(8)
	run, err := r.Compile([]backend.Step{{Op: ir.Op{Kind: ir.AllReduce}, In: []backend.Buffer{in}, Out: []backend.Buffer{out}}})
	must(t, err)
	must(t, run.Launch())
	if got := r.download(out); !slices.Equal(got, counting(8)) {
		t.Fatalf("the sum over one rank is %v", got)
	}
	return r, run
}

func inBackground(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	return result
}

func awaitClose(t *testing.T, closed <-chan error) error {
	t.Helper()
	select {
	case err := <-closed:
		return err
	case <-time.After(10 * time.Second):
		t.Fatal("closing waits for ever")
		return nil
	}
}

func TestSimulatedNCCLWaitsForItsGraphs(t *testing.T) {
	r, run := openLoneRank(t)
	closed := inBackground(r.communicator.Close)
	select {
	case <-closed:
		t.Fatal("the communicator closed while a graph used it")
	case <-time.After(50 * time.Millisecond):
	}
	run.Close()
	must(t, awaitClose(t, closed))
	r.communicator = driver.Communicator{}
	must(t, r.Close())
}

func TestCloseDestroysLiveGraphsFirst(t *testing.T) {
	r, summing := openLoneRank(t)
	adding := r.compile(towers(r, r.upload(counting(8)))...)
	must(t, adding.Launch())
	calls := traced(t, func() {
		must(t, awaitClose(t, inBackground(r.Close)))
		summing.Close()
		adding.Close()
	})
	want := []string{"cuGraphExecDestroy", "cuGraphExecDestroy", "ncclCommAbort", "cuModuleUnload"}
	calls = slices.DeleteFunc(calls, func(call string) bool { return !slices.Contains(want, call) })
	if !strings.HasPrefix(strings.Join(calls, " "), strings.Join(want, " ")) || calls[len(calls)-1] != "cuModuleUnload" {
		t.Errorf("closing calls %v, want %v", calls, want)
	}
	wantError(t, summing.Launch(), "closed")
}

func TestCloseReturnsOnceTheContextHasFailed(t *testing.T) {
	r, _ := openLoneRank(t)
	x := r.upload([]float32{1})
	run := r.compile(add(x, x, x, 0))
	r.Free(x.Memory)
	if run.Launch() == nil {
		t.Fatal("a step ran on freed memory")
	}
	if awaitClose(t, inBackground(r.Close)) == nil {
		t.Error("closing hid the fault")
	}
}
