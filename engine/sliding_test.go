package engine_test

import (
	"context"
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func counting(from, to int) []int32 {
	numbers := make([]int32, to-from)
	for i := range numbers {
		numbers[i] = int32(from + i)
	}
	return numbers
}

// slidWindows trains on one batch an epoch, and gives the windows of each.
func slidWindows(t *testing.T, set *data.Set, epochs, batch int) (all [][][]int32) {
	var store *engine.Store
	phase := engine.Phase{Epochs: epochs, Batch: batch, Items: batch, Order: engine.Sliding, Rule: func(s *engine.Step) []engine.Update {
		store = s.Store()
		s.Assign(s.StateInt("seen", s.Inputs.Shape()...), s.Inputs)
		return nil
	}}
	train(t, engine.Model{Predict: widen, Phases: []engine.Phase{phase}}, set, engine.Options{Progress: func(engine.Progress) {
		all = append(all, slices.Collect(slices.Chunk(must(store.GetInt("seen")), store.Shape("seen")[1])))
	}})
	return all
}

func TestSlidingSeesEachStepOnceInOtherWindows(t *testing.T) {
	const count, window, epochs = 7, 10, 5
	held := slidWindows(t, &data.Set{Inputs: dense(counting(0, count*window), count, window)}, epochs, count)
	offsets := map[int32]bool{}
	for epoch, windows := range held {
		if seen := slices.Sorted(slices.Values(slices.Concat(windows...))); !slices.Equal(seen, counting(0, count*window)) {
			t.Errorf("epoch %d saw %v", epoch, seen)
		}
		for _, w := range windows {
			for i, step := range w {
				if step != (w[0]+int32(i))%(count*window) {
					t.Fatalf("epoch %d has the window %v", epoch, w)
				}
			}
		}
		offsets[windows[0][0]%window] = true
	}
	if len(offsets) != epochs {
		t.Errorf("%d epochs started their windows at %v", epochs, offsets)
	}

	source := must(data.FromSource(t.Context(), data.Source{
		Fields: []data.Field{{Name: "steps", DType: "int32", Shape: []int{window}}}, Len: count,
		Item: func(_ context.Context, i int) (data.Item, error) {
			return data.Item{"steps": counting(i*window, (i+1)*window)}, nil
		},
	}))
	for epoch, windows := range slidWindows(t, source, epochs, count) {
		if !slices.EqualFunc(windows, held[epoch], slices.Equal) {
			t.Errorf("epoch %d streamed %v, and from memory saw %v", epoch, windows, held[epoch])
		}
	}
}

func TestSlidingIsExactWhereFloat32IsNot(t *testing.T) {
	const count, window = 1_000_001, 19
	beyond := 0
	for _, w := range slidWindows(t, &data.Set{Inputs: dense(counting(0, count*window), count, window)}, 2, 50)[1] {
		if w[0]%window != 11 || !slices.Equal(w, counting(int(w[0]), int(w[0])+window)) {
			t.Errorf("got the window %v, want one that counts from 11 past a multiple of %d", w, window)
		}
		if w[0] > 1<<24 {
			beyond++
		}
	}
	if beyond == 0 {
		t.Error("no window lay beyond 2^24")
	}
}

func TestOnlyWindowsSlide(t *testing.T) {
	model := engine.Model{Predict: widen, Phases: []engine.Phase{{Order: engine.Sliding}}}
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(10), engine.Options{})
	wantError(t, err, "only windows of one length can slide", "targets")
}
