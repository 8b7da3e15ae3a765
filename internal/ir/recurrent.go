package ir

// Only the weights and the first state are operands of a matmul. The rest of a recurrence stays fp32.

// LSTM: z[T,B,4H], w[4H,H], h0[B,H], c0[B,H] -> h[T,B,H], cLast[B,H],
// c[T,B,H], gates[T,B,4H]. z is the input's share of the gates, bias
// included, in PyTorch's order i, f, g, o. With h[-1] = h0 and c[-1] = c0:
//
//	gates[t] = σ, σ, tanh, σ of z[t] + h[t-1] wᵀ
//	c[t] = f c[t-1] + i g,  h[t] = o tanh(c[t]),  cLast = c[T-1]
//
// In all four recurrent kinds, Reverse makes time run from T-1 down to 0.
var LSTM = define(Descriptor{
	Name: "LSTM", Axes: axes([]int{1, Absent, 0, 0, 1, 0, 1, 1}),
	Inputs: only(BF16Required, 1, 2),
})

// LSTMGrad: dh[T,B,H], dcLast[B,H], w, c0, c, gates -> dz[T,B,4H], dc0[B,H].
// dh holds what reaches each h[t] from outside the recurrence.
var LSTMGrad = define(Descriptor{
	Name: "LSTMGrad", Axes: axes([]int{1, 0, Absent, 0, 1, 1, 1, 0}),
	Inputs: only(BF16Required, 2),
})

// GRU: z[T,B,3H], w[3H,H], bias[3H], h0[B,H] -> h[T,B,H], gates[T,B,4H].
// The thirds of z and of q = h[t-1] wᵀ + bias are in PyTorch's order r, u, n:
//
//	r = σ(zr + qr),  u = σ(zu + qu),  n = tanh(zn + r qn)
//	h[t] = (1-u) n + u h[t-1],  gates[t] = r, u, n, qn
var GRU = define(Descriptor{
	Name: "GRU", Axes: axes([]int{1, Absent, Absent, 0, 1, 1}),
	Inputs: only(BF16Required, 1, 3),
})

// GRUGrad: dh[T,B,H], w, h0, h, gates -> dz[T,B,3H], dq[T,B,3H], kept[B,H].
// kept is the part of h0's gradient that does not come through q.
var GRUGrad = define(Descriptor{
	Name: "GRUGrad", Axes: axes([]int{1, Absent, 0, 1, 1, 1, 1, 0}),
	Inputs: only(BF16Required, 1),
})
