package engine_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestAPauseChoosesTheNextPhase(t *testing.T) {
	model, route, dir := twoPhases(), []string{"second", "first", "second", "second", "first", ""}, t.TempDir()
	var offered, ran []string
	then := func(_ context.Context, p *engine.Pause) error {
		offered, p.Next = append(offered, p.Next), route[len(offered)]
		p.Findings["turns"]++
		return nil
	}
	model.Phases[0].Then, model.Phases[1].Then = then, then
	net := train(t, model, quadrants(20), engine.Options{Dir: dir, Progress: func(p engine.Progress) {
		if p.Step == 1 {
			ran = append(ran, p.Phase)
		}
	}})
	if got := fmt.Sprintf("%q %q", ran, offered); got != `["first" "second" "first" "second" "second" "first"] ["second" "" "second" "" "" "second"]` {
		t.Error(got)
	}
	if info := net.Info(); info.Findings["turns"] != 6 || info.Steps != 18 {
		t.Errorf("got %+v", info)
	}
	wantReport(t, dir, []string{"turns 6", "Decision boundary"}, []string{"missing"})

	route, offered = []string{"third"}, nil
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, quadrants(20), engine.Options{})
	wantError(t, err, `no phase "third"`)
}

func TestAPhaseCanKeepToSomeItems(t *testing.T) {
	model := twoPhases()
	model.Phases = []engine.Phase{{Items: 3, Batch: 2, Epochs: 2, Rule: func(s *engine.Step) []engine.Update {
		visits := s.State("visits", nil, 9)
		s.Assign(visits, visits.Add(s.Rows.OneHot(9).Sum(0)))
		return nil
	}}}
	if got := fmt.Sprint(must(train(t, model, quadrants(9), engine.Options{}).Store().Get("visits"))); got != "[2 0 0 2 0 0 2 0 0]" {
		t.Error(got)
	}
}

func TestMeasuresWithACountAreAveragedOverIt(t *testing.T) {
	model, set := twoPhases(), quadrants(3)
	set.Inputs = dense([]float32{6, 1, 4, 4, 0, 0}, 3, 2)
	model.Measure = func(x, _ engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"sum": x.Slice(1, 0, 1), "count": x.Slice(1, 1, 2)}
	}
	if got := fmt.Sprint(must(train(t, model, set, engine.Options{}).Evaluate(t.Context(), set))); got != "map[sum:2]" {
		t.Error(got)
	}
}
