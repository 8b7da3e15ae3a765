package ir

// Attention: q[B,Tq,H,D], k[B,Tk,H,D], v[B,Tk,H,D], and optionally mask[B or 1, Tq or 1, Tk]
// -> y[B,Tq,H,D], lse[B,H,Tq]. For each item and head, over the keys j that query i sees:
//
//	s[i,j] = Scale q[i]·k[j],  lse[i] = log Σ exp s[i,j],  y[i] = Σ exp(s[i,j] - lse[i]) v[j]
//
// Query i sees key j unless the mask there is not positive, or the op is Causal and
// j > i + Tk - Tq. A query that sees no key has y = 0 and lse = 0. The scores are never stored.
var Attention = define(Descriptor{
	Name: "Attention", Axes: attentionAxes(3, 5, 4),
	Inputs: only(BF16Required, 0, 1, 2), Results: only(BF16Allowed, 0),
})

// AttentionGrad: q, k, v, y, lse, dy, and optionally mask -> dq, dk, dv.
// Causal and Scale are those of the Attention.
var AttentionGrad = define(Descriptor{
	Name: "AttentionGrad", Axes: attentionAxes(6, 9, 4),
	Inputs: func(_ Op, i int, _ Shape) Constraint {
		return [...]Constraint{BF16Required, BF16Required, BF16Required, BF16Allowed, FP32Only, BF16Required, FP32Only}[i]
	},
	Results: everywhere(BF16Allowed),
})

// attentionAxes shards by items or by heads. Without a mask the op has so many inputs and so many
// arrays in all, and lse is among them at some index. On a team, a mask has a row for every item.
func attentionAxes(inputs, unmasked, lse int) func(Op, int) [][]int {
	return func(_ Op, arrays int) [][]int {
		var items, heads []int
		for i := range unmasked {
			if i == inputs && arrays > unmasked {
				items = append(items, 0)
				heads = append(heads, Absent)
			}
			items = append(items, 0)
			if i == lse {
				heads = append(heads, 1)
			} else {
				heads = append(heads, 2)
			}
		}
		return [][]int{items, heads}
	}
}
