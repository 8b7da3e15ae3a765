package onnx

import (
	"math"
	"slices"

	"github.com/origo/origo/engine"
)

func init() {
	operators["Attention"] = operator{
		build:      attention,
		attributes: "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
	}
	operators["RotaryEmbedding"] = operator{build: rotaryEmbedding, attributes: "interleaved num_heads rotary_embedding_dim"}
}

// heads gives an input as [B,H,T,D]. One of three axes is [B,T,H·D], and an attribute has H.
func (c *call) heads(i int, attribute string) *value {
	x := c.floats(i, 3, 4)
	if x.rank() == 4 {
		return x
	}
	count := c.count(attribute)
	return x.splitAxis(2, count, x.shape[2]/count).transpose(0, 2, 1, 3)
}

// likeFirstInput undoes heads.
func (c *call) likeFirstInput(y *value) *value {
	if c.input(0).rank() == 4 {
		return y
	}
	return y.transpose(0, 2, 1, 3).mergeAxes(2)
}

func attention(c *call) *value {
	q, k, v := c.heads(0, "q_num_heads"), c.heads(1, "kv_num_heads"), c.heads(2, "kv_num_heads")
	past := 0
	if c.optional(4) != nil || c.optional(5) != nil {
		past = c.floats(4, 4).shape[2]
		k = concat(2, c.input(4), k)
		v = concat(2, c.floats(5, 4), v)
	}
	c.give(1, k)
	c.give(2, v)
	if k.shape[1] == 0 || q.shape[1]%k.shape[1] != 0 {
		refuse("the heads of %v cannot share those of %v", q, k)
	}
	if group := q.shape[1] / k.shape[1]; group > 1 {
		k = k.repeat(1, group)
		v = v.repeat(1, group)
	}
	scale := c.float("scale", 1/math.Sqrt(float64(q.shape[3])))
	isCausal, softcap := c.flag("is_causal"), c.float("softcap", 0)
	isPlain := c.optional(3) == nil && c.optional(6) == nil && softcap <= 0 && len(c.outputs) < 4
	// The engine's causal mask ends at the last key, and ONNX's starts after the past.
	if isPlain && scale != 0 && slices.Equal(k.shape, v.shape) && (!isCausal || past+q.shape[2] == k.shape[2]) {
		order := []int{0, 2, 1, 3}
		y := engine.Attention(q.in(order), k.in(order), v.in(order), engine.AttentionOptions{Causal: isCausal, Scale: scale})
		return c.likeFirstInput(q.derive(y, order))
	}
	scores := q.matMul(k.swapped()).scale(scale)
	capped := scores
	if softcap > 0 {
		capped = scores.scale(1 / softcap).tanh().scale(softcap)
	}
	masked := maskScores(c, capped, past)
	weights := masked.derive(masked.plain().Softmax(), nil)
	stages := []*value{scores, capped, masked, weights}
	c.give(3, stages[axisOf(c.int("qk_matmul_output_mode", 0), len(stages))])
	return c.likeFirstInput(weights.matMul(v))
}

// maskScores applies the node's masks to scores [B,H,Tq,Tk].
func maskScores(c *call, scores *value, past int) *value {
	queries, keys := scores.shape[2], scores.shape[3]
	never := scores.like(math.Inf(-1))
	if mask := c.optional(3); mask != nil {
		if mask.dtype == boolType {
			mask = where(mask, scores.like(0), never)
		}
		scores = scores.add(mask.cast(scores.dtype).pad(mask.axis(-1), 0, max(0, keys-mask.dim(-1)), never))
	}
	if c.flag("is_causal") {
		scores = where(c.scalar(int32Type, float64(past)).less(c.diagonals(queries, keys)), never, scores)
	}
	if lengths := c.optional(6); lengths != nil {
		scores = where(c.iota(keys).cast(lengths.dtype).less(lengths.along(0, 4)), scores, never)
	}
	return scores
}

func rotaryEmbedding(c *call) *value {
	x := c.heads(0, "num_heads")
	width := c.int("rotary_embedding_dim", 0)
	if width == 0 {
		width = x.shape[3]
	}
	table := func(i int) *value {
		if positions := c.optional(3); positions != nil {
			return c.floats(i, 2).gather(positions.within(c.input(i).shape[0])).unsqueeze(1)
		}
		return c.floats(i, 3).unsqueeze(1)
	}
	cos, sin := table(1), table(2)
	// The two numbers of a pair are neighbours, or half the width apart.
	pairs, axis := x.slice(3, 0, width).splitAxis(3, 2, width/2), 3
	if c.flag("interleaved") {
		pairs, axis = x.slice(3, 0, width).splitAxis(3, width/2, 2), 4
	}
	first, second := pairs.at(axis, 0), pairs.at(axis, 1)
	turned := stack(axis, first.mul(cos).sub(second.mul(sin)), first.mul(sin).add(second.mul(cos))).mergeAxes(3)
	return c.likeFirstInput(concat(3, turned, x.slice(3, width, x.shape[3])))
}
