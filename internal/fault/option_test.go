package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/origo/origo/internal/fault"
)

func TestOptionsAreSpeltThroughWrappingAndOtherTextIsKept(t *testing.T) {
	inner := fault.Inputf("%s is taken: set %v", "Options.Resume", fault.Option("Resume"))
	err := errors.Join(fmt.Errorf("first: %w", fault.Inputf("with %v, %w", fault.Option("Dir"), inner)))
	if want := "first: with Options.Dir, Options.Resume is taken: set Options.Resume"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	got := fault.Message(err, func(o fault.Option) string { return "--" + string(o) })
	if want := "first: with --Dir, Options.Resume is taken: set --Resume"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
