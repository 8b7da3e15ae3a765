package opcheck

import (
	"math"
	"strings"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestOps(t *testing.T) {
	d := testdevice.Open(t)
	for _, c := range Cases() {
		t.Run(c.Name, func(t *testing.T) {
			if err := c.Check(d); err != nil {
				t.Error(err)
			}
		})
	}
}

// tamper shows each step to a function before the CPU compiles it.
func tamper(t *testing.T, visit func(*backend.Step)) *device.Device {
	return testdevice.Tamper(testdevice.CPU(t, 0), visit)
}

func TestTableCoversEveryOp(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	kinds, fusedKinds, opcodes := map[ir.Kind]bool{}, map[ir.Kind]bool{}, map[ir.Opcode]bool{}
	d := tamper(t, func(s *backend.Step) {
		kinds[s.Kind] = true
		fusedKinds[s.Kind] = fusedKinds[s.Kind] || len(s.Expr.Instrs) > 1
		for _, in := range s.Expr.Instrs {
			opcodes[in.Opcode] = true
		}
	})
	for _, c := range Cases() {
		if _, err := c.run(d); err != nil {
			t.Fatal(err)
		}
	}
	for _, kind := range ir.Kinds() {
		if kind == ir.AllReduce {
			continue // it takes a team, and the compiler's tests have one
		}
		// A filter's gradient is always transposed before anything else sees it.
		if !kinds[kind] || kind.HasEpilogue() && kind != ir.ConvFilterGrad && !fusedKinds[kind] {
			t.Errorf("%v: run %v, with an epilogue %v", kind, kinds[kind], fusedKinds[kind])
		}
	}
	for opcode := range ir.OpcodeCount {
		if !opcodes[opcode] {
			t.Errorf("no case has opcode %d", opcode)
		}
	}
}

func TestThreadsDoNotChangeResults(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	one, others := testdevice.CPU(t, 1), []*device.Device{testdevice.CPU(t, 2), testdevice.CPU(t, 5), testdevice.CPU(t, 16)}
	for _, c := range Cases() {
		want, err := c.run(one)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range others {
			got, err := c.run(d)
			if err == nil {
				err = Compare(got, want, 0)
			}
			if err != nil {
				t.Errorf("%s on %s: %v", c.Name, d.Status().Description, err)
			}
		}
	}
}

func TestCheckCatchesFaults(t *testing.T) {
	exp := single("exp", func(in values) value { return in[0].Exp() }, normal(9))
	hiddenPath := single("detached", func(in values) value { return in[0].Mul(in[0].Detach()) }, normal(9))
	for name, fault := range map[string]struct {
		c     Case
		visit func(*backend.Step)
		want  string
	}{
		"a wrong opcode": {exp, func(s *backend.Step) {
			if last := len(s.Expr.Instrs) - 1; last >= 0 && s.Expr.Instrs[last].Opcode == ir.Exp {
				s.Expr.Instrs[last].Opcode = ir.Tanh
			}
		}, "is off by"},
		"a stray store":      {exp, func(s *backend.Step) { s.Out[0].Offset += 4 }, "wrote outside"},
		"a stray load":       {exp, shiftInputs, "NaN"},
		"a wrong derivative": {hiddenPath, func(*backend.Step) {}, "finite differences give"},
	} {
		if err := fault.c.Check(tamper(t, fault.visit)); err == nil || !strings.Contains(err.Error(), fault.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, fault.want)
		}
	}
}

func shiftInputs(s *backend.Step) {
	for i := range s.In {
		s.In[i].Offset += 4
	}
}

func TestCompareRejectsNaNOnEitherSide(t *testing.T) {
	good := map[string][]float32{"x": {1, 2}}
	for _, v := range []float64{math.NaN(), math.Inf(1)} {
		bad := map[string][]float32{"x": {1, float32(v)}}
		if Compare(good, bad, 1) == nil || Compare(bad, good, 1) == nil || Compare(bad, bad, 1) == nil {
			t.Errorf("%v passed", v)
		}
	}
}
