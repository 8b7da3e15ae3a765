package compile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

// rewriting passes each plan through a function on its way to the CPU.
type rewriting struct {
	backend.Backend
	rewrite func([]backend.Step) []backend.Step
}

func (b rewriting) Compile(steps []backend.Step) (backend.Executable, error) {
	return b.Backend.Compile(b.rewrite(steps))
}

func cpuWith(t *testing.T, rewrite func([]backend.Step) []backend.Step) *device.Device {
	cpu := (*backend.Handle)(testdevice.CPU(t, 1)).Backend()
	return (*device.Device)(backend.NewHandle(rewriting{cpu, rewrite}, backend.Settings{}))
}

// interleave orders steps as streams might: one lane races as far ahead as its waits allow.
func interleave(steps []backend.Step, favourite int) (order []backend.Step) {
	done := make([]bool, len(steps))
	for len(order) < len(steps) {
		pick := -1
		blocked := map[int]bool{}
		for i, s := range steps {
			if done[i] || blocked[s.Lane] {
				continue
			}
			blocked[s.Lane] = true
			if !slices.ContainsFunc(s.After, func(j int) bool { return !done[j] }) && (pick < 0 || s.Lane == favourite) {
				pick = i
			}
		}
		done[pick] = true
		order = append(order, steps[pick])
	}
	return order
}

// runRandomGraph runs twice a tangle of ops on three lanes, in which most variables are assigned.
func runRandomGraph(t *testing.T, d *device.Device, seed uint64) map[string][]float32 {
	const n = 9
	random := rand.New(rand.NewPCG(seed, 0))
	store := engine.NewStore(d, seed)
	defer store.Close()
	g := store.Graph()
	var values []engine.Value
	for i := range 5 {
		values = append(values, g.State(fmt.Sprint("v", i), engine.Normal(1), n, n))
	}
	pick := func() engine.Value { return values[max(random.IntN(len(values)), random.IntN(len(values)))] }
	ops := []func() engine.Value{
		func() engine.Value { return pick().Add(pick()).Scale(0.6) },
		func() engine.Value { return pick().Tanh().Mul(pick()) },
		func() engine.Value { return pick().Sigmoid() },
		func() engine.Value { return pick().MatMul(pick().T()).Scale(0.2).Tanh() },
		func() engine.Value { return pick().Add(pick().Mean(0)) },
		func() engine.Value { return pick().T() },
		func() engine.Value { return pick().Add(g.Uniform("noise", n, n)) },
	}
	for range 5 + random.IntN(30) {
		g.OnLane(random.IntN(3)*int(seed%2), func() { values = append(values, ops[random.IntN(len(ops))]()) })
	}
	for _, variable := range values[:4] {
		g.Assign(variable, pick())
	}
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for range 2 {
		if err := p.Run(); err != nil {
			t.Fatal(err)
		}
	}
	result := map[string][]float32{}
	for _, name := range store.Names() {
		result[name], _ = store.Get(name)
	}
	return result
}

func TestPassesKeepTheMeaningOfRandomGraphs(t *testing.T) {
	var favourite int
	d := cpuWith(t, func(steps []backend.Step) []backend.Step { return interleave(steps, favourite) })
	for seed := range uint64(300) {
		want := runRandomGraph(t, opcheck.Reference(), seed)
		for favourite = range 3 {
			if err := opcheck.Compare(runRandomGraph(t, d, seed), want, 1e-4); err != nil {
				t.Fatalf("seed %d, lane %d ahead: %v", seed, favourite, err)
			}
		}
	}
}

// The reference shares the pass that binds assignments, so this checks it by hand.
func TestReadsSeeTheValuesFromBeforeTheStep(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	a := g.State("a", engine.Exactly(1, 2), 2)
	b := g.State("b", engine.Exactly(10, 20), 2)
	c := g.State("c", nil, 2)
	next := a.Add(b)
	g.Assign(a, next)
	g.Assign(b, a)
	g.Assign(c, a.Mul(next.Sum()))
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float32{"a": {11, 22}, "b": {1, 2}, "c": {33, 66}} {
		if got, _ := store.Get(name); !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

// planner asks for plans as some device would, and keeps them without running them.
type planner struct {
	backend.Backend
	info backend.Info
	plan []backend.Step
}

func (b *planner) Info() backend.Info { return b.info }

func (b *planner) Compile(steps []backend.Step) (backend.Executable, error) {
	b.plan = steps
	return b.Backend.Compile(nil)
}

func planOf(t *testing.T, info backend.Info, build func(g *engine.Graph)) []backend.Step {
	b := &planner{Backend: (*backend.Handle)(testdevice.CPU(t, 1)).Backend(), info: info}
	store := engine.NewStore((*device.Device)(backend.NewHandle(b, backend.Settings{})), 0)
	defer store.Close()
	g := store.Graph()
	build(g)
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	p.Close()
	return b.plan
}

func TestActivationsAndUpdatesBecomeEpilogues(t *testing.T) {
	plan := planOf(t, backend.Info{}, func(g *engine.Graph) {
		hidden := layers.Dense(g.Input("x", engine.Float32, 8, 16), "fc1", 32).Sigmoid()
		for _, u := range engine.Descend(layers.Dense(hidden, "fc2", 4).Square().Sum()) {
			g.Assign(u.Param, u.Param.Add(u.Direction.Scale(0.1)))
		}
	})
	counts := map[ir.Kind]int{}
	for _, s := range plan {
		counts[s.Kind]++
	}
	// Two matmuls forward and three backward; each bias is a sum and an update.
	if want := map[ir.Kind]int{ir.MatMul: 5, ir.Sum: 2, ir.Map: 2}; fmt.Sprint(counts) != fmt.Sprint(want) {
		t.Errorf("the plan has %v, want %v", counts, want)
	}
}

func TestAChainReusesItsMemory(t *testing.T) {
	plan := planOf(t, backend.Info{}, func(g *engine.Graph) {
		x := g.Input("x", engine.Float32, 64, 64)
		for range 20 {
			x = x.LogSoftmax()
		}
		g.Output("y", x)
	})
	offsets := map[int]bool{}
	for _, s := range plan {
		offsets[s.Out[0].Offset] = true
	}
	if len(offsets) != 2 {
		t.Errorf("20 steps write to %d offsets, want 2", len(offsets))
	}
}
