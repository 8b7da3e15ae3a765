package engine_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func widen(x engine.Value) engine.Value { return x.Scale(1) }

// ragged is n rows of 12 places. Row i repeats i, from once to 9 times.
func ragged(n int) *data.Set {
	rows := slices.Repeat([]int32{-1}, 12*n)
	for i := range n {
		copy(rows[12*i:], slices.Repeat([]int32{int32(i)}, 1+i%9))
	}
	return &data.Set{Inputs: dense(rows, n, 12)}
}

// tallied adds v, at each step, to a variable.
func tallied(s *engine.Step, name string, v engine.Value) {
	total := s.State(name, nil, v.Shape()...)
	s.Assign(total, total.Add(v))
}

func TestBatchesByLengthLoseOnlyPadding(t *testing.T) {
	const n, epochs = 47, 3
	net := train(t, engine.Model{Predict: widen, Phases: []engine.Phase{{Epochs: epochs, Batch: 4, Order: engine.ByLength, Rule: func(s *engine.Step) []engine.Update {
		clock := s.Schedule(func(t engine.Time) float64 { return t.Fraction })
		tallied(s, "symbols", s.Inputs.OneHot(n).Sum(0, 1))
		tallied(s, "padding", s.Inputs.Equal(s.Const(-1)).Sum())
		tallied(s, "late and narrow", clock.Mul(s.Const(float64(s.Inputs.Dim(1))).Less(s.Const(3))))
		previous := s.State("previous", engine.Exactly(-1))
		tallied(s, "forward", previous.Less(clock))
		s.Assign(previous, clock)
		return nil
	}}}}, ragged(n), engine.Options{})
	get := func(name string) []float32 { return must(net.Store().Get(name)) }
	for i, count := range get("symbols") {
		if count != float32(epochs*(1+i%9)) {
			t.Errorf("row %d's symbols were seen %v times", i, count)
		}
	}
	// Uncut, an epoch has 336 places of padding, and cut to the longest row 195.
	if padding := get("padding")[0] / epochs; padding > 70 {
		t.Errorf("an epoch has %v places of padding", padding)
	}
	if forward := get("forward")[0]; forward != 12*epochs {
		t.Errorf("the schedule went forward in %v steps", forward)
	}
	// Were the two narrowest batches always first, this would be (0+1 + 12+13 + 24+25) / 36.
	if late := get("late and narrow")[0]; late < 80./36 {
		t.Errorf("the groups did not take turns: %v", late)
	}
}

func carrying(s *engine.Step) []engine.Update {
	const n = 23
	items := s.Inputs.Slice(1, 0, 1).Shift(1)
	before, leave := s.Carry("item", items.Shape()...)
	leave(items)
	gap := items.Sub(before)
	tallied(s, "fresh", before.Equal(s.Const(0)).Sum())
	tallied(s, "in turn", gap.Equal(s.Const(1)).Add(gap.Equal(s.Const(1-n))).Mul(s.Const(0).Less(before)).Sum())
	tallied(s, "seen", items.Shift(-1).OneHot(n).Sum(0, 1))
	mixed := s.State("mixed", nil)
	s.Assign(mixed, mixed.Scale(0.9).Add(gap.Square().Sum()))
	return nil
}

func TestContinuousBatchesCarryAState(t *testing.T) {
	net := train(t, engine.Model{Predict: widen, Phases: []engine.Phase{{Epochs: 2, Batch: 5, Order: engine.Continuous, Rule: carrying}}}, ragged(23), engine.Options{})
	// An epoch's first batch and its short one start afresh, and the other three follow on.
	for name, want := range map[string][]float32{"fresh": {2 * (5 + 3)}, "in turn": {2 * 15}, "seen": slices.Repeat([]float32{2}, 23)} {
		if got := must(net.Store().Get(name)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestEachOrderResumesWhereItStopped(t *testing.T) {
	for _, order := range []engine.Order{engine.ByLength, engine.Continuous} {
		model := engine.Model{Predict: widen, Phases: []engine.Phase{{Epochs: 2, Batch: 5, Order: order, Rule: carrying}}}
		ctx, stop := context.WithCancel(t.Context())
		opts := engine.Options{Dir: t.TempDir(), Resume: true, Progress: func(p engine.Progress) {
			if p.Step == 7 {
				stop()
			}
		}}
		if _, err := engine.Train(ctx, testdevice.Open(t), model, ragged(23), opts); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		resumed, unbroken := train(t, model, ragged(23), opts), train(t, model, ragged(23), engine.Options{})
		if got, want := must(resumed.Store().Get("mixed")), must(unbroken.Store().Get("mixed")); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", order, got, want)
		}
	}
}

func TestOnlySymbolsAreDealtByLength(t *testing.T) {
	model := twoPhases()
	model.Phases[0].Order = engine.ByLength
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(9), engine.Options{})
	wantError(t, err, "only rows of int32 symbols", "float32[2]")
}
