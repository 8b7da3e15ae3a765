package bench

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// gemm times a matmul.
func gemm(ctx context.Context, d *device.Device, opts Options, onGPU bool) (Result, error) {
	n := 1024
	if onGPU {
		n = 4096
	}
	if opts.Odd {
		n -= 23
	}
	rows := cmp.Or(opts.Batch, n)
	r, err := timeOps(ctx, d, opts, []ir.Shape{{rows, n}, {n, n}, {rows, n}}, func(g *compile.Graph, arrays []backend.Buffer) {
		a, b, c := arrays[0], arrays[1], arrays[2]
		op := ir.Op{Kind: ir.MatMul, Shape: c.Shape, Expr: ir.Passthrough()}
		g.Assign(c, g.Add(op, 0, []compile.Value{g.Read(a), g.Read(b)}, c.Type)[0])
	})
	return r.counting(rows * n * n), err
}

// attention times that of one of gpt's blocks, forward and backward.
func attention(ctx context.Context, d *device.Device, opts Options, onGPU bool) (Result, error) {
	c, _ := transformerSize(opts.Odd, onGPU)
	batch := cmp.Or(opts.Batch, transformerBatch)
	shape := ir.Shape{batch, c.Context, c.Heads, c.Width / c.Heads}
	if most := ir.MaxElements / shape[1:].Len(); batch > most {
		return Result{}, fault.Inputf("batch is %d, and the inputs of attention fit one array only up to %d", batch, most)
	}
	r, err := timeOps(ctx, d, opts, slices.Repeat([]ir.Shape{shape}, 7), func(g *compile.Graph, arrays []backend.Buffer) {
		qkv := []compile.Value{g.Read(arrays[0]), g.Read(arrays[1]), g.Read(arrays[2])}
		dy, gradients := arrays[3], arrays[4:]
		op := ir.Op{Kind: ir.Attention, Shape: shape, Causal: true, Scale: float32(1 / math.Sqrt(float64(shape[3])))}
		forward := g.Add(op, 0, qkv, dy.Type, ir.Type{Shape: ir.Shape{batch, c.Heads, c.Context}})
		op.Kind = ir.AttentionGrad
		for i, gradient := range g.Add(op, 0, slices.Concat(qkv, forward, []compile.Value{g.Read(dy)}), dy.Type, dy.Type, dy.Type) {
			g.Assign(gradients[i], gradient)
		}
	})
	return r.counting(3 * shape.Len() * (c.Context + 1)), err
}

// timeOps times a graph on arrays that have the type that the device multiplies in, as PyTorch's
// do. The engine's variables are all fp32, so this goes straight to the compiler.
func timeOps(ctx context.Context, d *device.Device, opts Options, shapes []ir.Shape, build func(*compile.Graph, []backend.Buffer)) (Result, error) {
	handle := (*backend.Handle)(d)
	var arrays []backend.Buffer
	for i, shape := range shapes {
		array, err := normalArray(handle.Backend(), shape, uint64(i))
		if err != nil {
			return Result{}, err
		}
		defer handle.Backend().Free(array.Memory)
		arrays = append(arrays, array)
	}
	var g compile.Graph
	build(&g, arrays)
	p, err := g.Compile(handle)
	if err != nil {
		return Result{}, err
	}
	defer p.Close()
	return timeCalls(ctx, d, opts, p.Launch)
}

// normalArray has random elements, because a card draws less power on zeros, and so runs faster.
func normalArray(device backend.Backend, shape ir.Shape, seed uint64) (array backend.Buffer, err error) {
	array.Shape = shape
	random := rand.New(rand.NewPCG(1, seed))
	values := make([]float32, shape.Len())
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	bytes := backend.Cast[byte](values)
	if device.Info().Precision == backend.BF16 {
		array.DType = ir.BFloat16
		for i := range values {
			copy(bytes[2*i:], bytes[4*i+2:4*i+4]) // the upper half
		}
	}
	array.Memory, err = device.Alloc(array.Bytes())
	if err != nil {
		return array, fault.Inputf("an array of %v: %w", array.Type, err)
	}
	err = device.Write(array, bytes[:array.Bytes()])
	if err != nil {
		device.Free(array.Memory)
	}
	return array, err
}
