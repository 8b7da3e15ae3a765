package bench

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// gemm times a matmul whose operands and result have the type that the device multiplies in,
// as PyTorch's do. The engine's variables are all fp32, so this goes straight to the compiler.
func gemm(ctx context.Context, watch *stopwatch, opts Options, onGPU bool) (multiplyAdds int, err error) {
	n := 1024
	if onGPU {
		n = 4096
	}
	if opts.Odd {
		n -= 23
	}
	rows := cmp.Or(opts.Batch, n)
	device := (*backend.Handle)(watch.device)
	var matrices []backend.Buffer
	for i, shape := range []ir.Shape{{rows, n}, {n, n}, {rows, n}} {
		matrix, err := normalMatrix(device.Backend(), shape, uint64(i))
		if err != nil {
			return 0, err
		}
		defer device.Backend().Free(matrix.Memory)
		matrices = append(matrices, matrix)
	}
	p, err := compileMatMul(device, matrices[0], matrices[1], matrices[2])
	if err != nil {
		return 0, err
	}
	defer p.Close()
	for step := 0; !watch.finished; step++ {
		if err := errors.Join(p.Launch(), ctx.Err()); err != nil {
			return 0, err
		}
		watch.stepped(step%(warmSteps+lapSteps) + 1)
	}
	return rows * n * n, nil
}

func compileMatMul(device *backend.Handle, a, b, c backend.Buffer) (*compile.Program, error) {
	var g compile.Graph
	op := ir.Op{Kind: ir.MatMul, Shape: c.Shape, Expr: ir.Passthrough()}
	g.Assign(c, g.Add(op, 0, []compile.Value{g.Read(a), g.Read(b)}, c.Type)[0])
	return g.Compile(device)
}

// normalMatrix has random elements, because a card draws less power on zeros, and so runs faster.
func normalMatrix(device backend.Backend, shape ir.Shape, seed uint64) (matrix backend.Buffer, err error) {
	matrix.Shape = shape
	random := rand.New(rand.NewPCG(1, seed))
	values := make([]float32, shape.Len())
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	bytes := backend.Cast[byte](values)
	if device.Info().Precision == backend.BF16 {
		matrix.DType = ir.BFloat16
		for i := range values {
			copy(bytes[2*i:], bytes[4*i+2:4*i+4]) // the upper half
		}
	}
	matrix.Memory, err = device.Alloc(matrix.Bytes())
	if err != nil {
		return matrix, fault.Inputf("a matrix of %v: %w", matrix.Type, err)
	}
	err = device.Write(matrix, bytes[:matrix.Bytes()])
	if err != nil {
		device.Free(matrix.Memory)
	}
	return matrix, err
}
