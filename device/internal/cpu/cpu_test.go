package cpu

import (
	"strings"
	"testing"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func TestAllocationsShareABudget(t *testing.T) {
	d := New(1, nil).(*device)
	defer func() { _ = d.Close() }()
	d.budget = 10 << 20
	first, err := d.Alloc(6 << 20)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.Alloc(5 << 20); err == nil || !strings.Contains(err.Error(), "5 MB more is needed, and 6 MB of the 10 MB") {
		t.Errorf("got %v", err)
	}
	d.Free(first)
	if _, err := d.Alloc(10 << 20); err != nil {
		t.Error(err)
	}
}

func TestForksAndBatchSizesShareOnePackedWeight(t *testing.T) {
	d := New(2, nil).(*device)
	defer func() { _ = d.Close() }()
	array := func(shape ...int) backend.Buffer {
		memory, err := d.Alloc(4 * ir.Shape(shape).Len())
		if err != nil {
			t.Fatal(err)
		}
		return backend.Buffer{Memory: memory, Type: ir.Type{Shape: shape}}
	}
	weight := array(256, 256)
	weight.Constant = &backend.Constant{Key: "weight", Weights: []backend.Memory{weight.Memory}}
	matMul := func(rows int) []backend.Step {
		op := ir.Op{Kind: ir.MatMul, Shape: ir.Shape{rows, 256}, Expr: ir.Passthrough()}
		return []backend.Step{{Op: op, In: []backend.Buffer{array(rows, 256), weight}, Out: []backend.Buffer{array(rows, 256)}}}
	}
	one, many := matMul(1), matMul(100)
	fork := d.Fork()
	defer func() { _ = fork.Close() }()

	budget := d.budget
	d.budget = d.used + 1000
	if _, err := d.Compile(one); err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("with no room to pack the weight: got %v", err)
	}
	d.budget = budget

	first, err := d.Compile(one)
	second, forkErr := fork.Compile(many)
	if err != nil || forkErr != nil {
		t.Fatal(err, forkErr)
	}
	for _, p := range []backend.Executable{first, second} {
		if got := int(d.constantBytes.Load()); got != weight.Bytes() {
			t.Errorf("%d bytes are kept for a weight of %d", got, weight.Bytes())
		}
		p.Close()
	}
	if got := d.constantBytes.Load(); got != 0 {
		t.Errorf("%d bytes are kept for no program", got)
	}
}
