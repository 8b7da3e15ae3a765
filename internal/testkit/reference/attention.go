package reference

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.Attention] = attention
	ops[ir.AttentionGrad] = attentionGrad
}

// headRow is the vector at [b,t,h] of an array [B,T,H,D].
func headRow(a array, b, t, h int) []float64 {
	size := a.shape[3]
	return a.data[((b*a.shape[1]+t)*a.shape[2]+h)*size:][:size]
}

// eachQuery visits query i of each item b and head h, with the keys that it sees and their
// scores. masks has the mask, or nothing.
func eachQuery(op ir.Op, q, k array, masks []array, visit func(b, i, h int, keys []int, scores []float64)) {
	each(q.shape[:3], func(index []int) {
		b, i, h := index[0], index[1], index[2]
		var keys []int
		var scores []float64
		for j := range k.shape[1] {
			sees := !op.Causal || j <= i+k.shape[1]-q.shape[1]
			for _, mask := range masks {
				sees = sees && *mask.at(b%mask.shape[0], i%mask.shape[1], j) > 0
			}
			if sees {
				keys = append(keys, j)
				scores = append(scores, float64(op.Scale)*floats.Dot(headRow(q, b, i, h), headRow(k, b, j, h)))
			}
		}
		if len(keys) > 0 {
			visit(b, i, h, keys, scores)
		}
	})
}

func attention(op ir.Op, in, out []array) {
	eachQuery(op, in[0], in[1], in[3:], func(b, i, h int, keys []int, scores []float64) {
		lse := floats.LogSumExp(scores)
		*out[1].at(b, h, i) = lse
		for n, j := range keys {
			floats.AddScaled(headRow(out[0], b, i, h), math.Exp(scores[n]-lse), headRow(in[2], b, j, h))
		}
	})
}

func attentionGrad(op ir.Op, in, out []array) {
	q, k, v, y, lse := in[0], in[1], in[2], in[3], in[4]
	dq, dk, dv := out[0], out[1], out[2]
	eachQuery(op, q, k, in[6:], func(b, i, h int, keys []int, scores []float64) {
		dy := headRow(in[5], b, i, h)
		delta := floats.Dot(dy, headRow(y, b, i, h))
		for n, j := range keys {
			p := math.Exp(scores[n] - *lse.at(b, h, i))
			ds := float64(op.Scale) * p * (floats.Dot(dy, headRow(v, b, j, h)) - delta)
			floats.AddScaled(headRow(dq, b, i, h), ds, headRow(k, b, j, h))
			floats.AddScaled(headRow(dk, b, j, h), ds, headRow(q, b, i, h))
			floats.AddScaled(headRow(dv, b, j, h), p, dy)
		}
	})
}
