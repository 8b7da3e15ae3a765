// Package opcheck holds the one table of op cases, and checks a device on it:
// against a float64 reference and finite differences, fused and unfused, with
// guard bands around every buffer. The tests and origo doctor both run it.
package opcheck

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/reference"
)

// Case is a small graph.
type Case struct {
	Name   string
	inputs []input
	// build gives the results, and may also assign to the float inputs.
	build func(g *engine.Graph, in []engine.Value) []engine.Value
	// forwardOnly skips the gradients, for ops that have none.
	forwardOnly bool
}

// input is an array of random elements.
type input struct {
	dtype ir.DType
	shape []int
	draw  func(*rand.Rand) float64
}

func (in input) fill(random *rand.Rand, values []float32) {
	for i := range values {
		values[i] = float32(in.draw(random))
	}
}

func (in input) integers(random *rand.Rand) []int32 {
	values := make([]int32, ir.Shape(in.shape).Len())
	for i := range values {
		values[i] = int32(in.draw(random))
	}
	return values
}

// Reference opens the float64 device.
func Reference() *device.Device { return (*device.Device)(reference.New()) }

// outcome is every array that a case makes or changes, by name. An Int32 array has a
// number for each of its bytes, so that it loses nothing, and a name that ends in exactSuffix.
type outcome map[string][]float32

const exactSuffix = ", in bytes"

// read adds an output of a program.
func (o outcome) read(p *engine.Program, name string, dtype engine.DType) (err error) {
	if dtype != engine.Int32 {
		o[name], err = p.Get(name)
		return err
	}
	values, err := p.GetInt(name)
	for _, b := range backend.Cast[uint8](values) {
		o[name+exactSuffix] = append(o[name+exactSuffix], float32(b))
	}
	return err
}

// Check runs the case on a device, and says what disagrees.
func (c Case) Check(d *device.Device) error {
	exact, err := c.run(Reference())
	if err != nil {
		return fmt.Errorf("reference: %w", err)
	}
	if !c.forwardOnly {
		if err := c.checkDerivatives(exact); err != nil {
			return err
		}
	}
	b := (*backend.Handle)(d).Backend()
	tolerance := b.Info().Precision.Tolerance()
	betweenForms := tolerance / 10
	if b.Info().Precision == backend.BF16 {
		betweenForms = tolerance // each value that fusion does not store is spared a rounding
	}
	var unfused outcome
	for _, settings := range []backend.Settings{{Unfused: true, Unpooled: true}, {Unpooled: true}, {}} {
		guard := &guarded{Backend: b, sizes: map[backend.Memory]int{}}
		got, err := c.run((*device.Device)(backend.NewHandle(guard, settings)))
		err = errors.Join(err, guard.damage)
		if err == nil {
			err = Compare(got, exact, tolerance)
		}
		if settings.Unfused {
			unfused = got
		} else if err == nil {
			err = Compare(got, unfused, betweenForms)
		}
		if err != nil {
			return fmt.Errorf("with %+v: %w", settings, err)
		}
	}
	return nil
}

// Compare fails unless each array of want is matched in got: the norm of the
// difference may be tolerance times the norm of want. NaN never matches,
// and the integers of a case must be equal.
func Compare(got, want map[string][]float32, tolerance float64) error {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if len(got[name]) != len(want[name]) {
			return fmt.Errorf("%s has %d elements, not %d", name, len(got[name]), len(want[name]))
		}
		if strings.HasSuffix(name, exactSuffix) && !slices.Equal(got[name], want[name]) {
			return fmt.Errorf("%s is not exact", name)
		}
		var difference, norm float64
		for i, w := range want[name] {
			difference = math.Hypot(difference, float64(got[name][i])-float64(w))
			norm = math.Hypot(norm, float64(w))
		}
		if !(difference <= tolerance*norm) || math.IsInf(norm, 0) {
			return fmt.Errorf("%s is off by %.3g of its norm, over the limit of %g", name, difference/norm, tolerance)
		}
	}
	return nil
}

func inputName(i int) string { return fmt.Sprintf("input %d", i) }

func gradientName(i int) string { return "the gradient of " + inputName(i) }

func (c Case) declare(g *engine.Graph) []engine.Value {
	var values []engine.Value
	for i, in := range c.inputs {
		if in.dtype == ir.Float32 {
			values = append(values, g.Param(inputName(i), in.fill, in.shape...))
		} else {
			values = append(values, g.Input(inputName(i), engine.DType(in.dtype), in.shape...))
		}
	}
	return values
}

// launch supplies the inputs that are not variables, and runs one step. The
// random counter always starts at the same step, and not at zero.
func (c Case) launch(store *engine.Store, p *engine.Program) error {
	var err error
	for i, in := range c.inputs {
		if in.dtype != ir.Float32 {
			err = errors.Join(err, p.SetInt(inputName(i), in.integers(rand.New(rand.NewPCG(1, uint64(i))))))
		}
	}
	const clock = "origo/clock"
	if slices.Contains(store.Names(), clock) {
		err = errors.Join(err, store.Set(clock, []float32{70001}))
	}
	return errors.Join(err, p.Run())
}

// weigh makes a scalar that depends on every element of the results.
func weigh(g *engine.Graph, results []engine.Value) engine.Value {
	loss := g.Const(0)
	for i, y := range results {
		loss = loss.Add(y.Mul(g.State(fmt.Sprintf("weights %d", i), engine.Normal(1), y.Shape()...)).Sum())
	}
	return loss
}

func (c Case) run(d *device.Device) (outcome, error) {
	store := engine.NewStore(d, 1)
	defer store.Close()
	g := store.Graph()
	inputs := c.declare(g)
	results, outputs := c.build(g, inputs), map[string]engine.Value{}
	for i, y := range results {
		outputs[fmt.Sprintf("result %d", i)] = y
	}
	if !c.forwardOnly {
		for i, gradient := range engine.Grad(weigh(g, results), inputs...) {
			if c.inputs[i].dtype == ir.Float32 {
				outputs[gradientName(i)] = gradient
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		g.Output(name, outputs[name])
	}
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := c.launch(store, p); err != nil {
		return nil, err
	}
	got := outcome{}
	for name := range outputs {
		if err := got.read(p, name, outputs[name].DType()); err != nil {
			return nil, err
		}
	}
	for _, name := range store.Names() {
		got[name], err = store.Get(name)
		if err != nil {
			return nil, err
		}
	}
	return got, nil
}

// checkDerivatives compares each of the reference's gradients with a central
// difference of its forward pass, along a random direction.
func (c Case) checkDerivatives(exact outcome) error {
	for i, in := range c.inputs {
		if in.dtype != ir.Float32 {
			continue
		}
		direction, slope, err := c.slope(i)
		if err != nil {
			return fmt.Errorf("finite differences: %w", err)
		}
		var along, norm float64
		for j, v := range exact[gradientName(i)] {
			along += float64(v) * float64(direction[j])
			norm = math.Hypot(norm, float64(v))
		}
		if !(math.Abs(along-slope) <= 1e-5*norm) {
			return fmt.Errorf("%s gives a slope of %g, and finite differences give %g", gradientName(i), along, slope)
		}
	}
	return nil
}

// slope takes the difference on the reference device, where it stays in float64.
func (c Case) slope(i int) (direction []float32, slope float64, err error) {
	const h = 0x1p-20
	store := engine.NewStore(Reference(), 1)
	for _, sign := range []float64{1, -1} {
		g := store.Graph()
		inputs := c.declare(g)
		inputs[i] = inputs[i].Add(g.State("direction", engine.Normal(1), c.inputs[i].shape...).Scale(sign * h))
		total := g.State("slope", nil)
		g.Assign(total, total.Add(weigh(g, c.build(g, inputs)).Scale(sign/(2*h))))
		p, err := g.Compile()
		if err == nil {
			err = c.launch(store, p)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	total, err := store.Get("slope")
	if err != nil {
		return nil, 0, err
	}
	direction, err = store.Get("direction")
	return direction, float64(total[0]), err
}
