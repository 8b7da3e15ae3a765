package opcheck

import (
	"fmt"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, attentionCases) }

// attentionSize is a row of the table. mask has the first two dimensions of the mask, or zeros for none.
type attentionSize struct {
	batch, queries, keys, heads, size int
	causal                            bool
	mask                              [2]int
	scale                             float64
}

func attentionCases() []Case {
	var cases []Case
	for _, s := range []attentionSize{
		{batch: 2, queries: 5, keys: 7, heads: 3, size: 8},
		{batch: 1, queries: 3, keys: 2, heads: 1, size: 1, scale: -0.7},
		{batch: 2, queries: 19, keys: 19, heads: 2, size: 13, causal: true},
		{batch: 1, queries: 133, keys: 133, heads: 2, size: 32, causal: true},
		{batch: 1, queries: 37, keys: 141, heads: 1, size: 64, causal: true},
		{batch: 1, queries: 67, keys: 35, heads: 1, size: 128},
		{batch: 1, queries: 261, keys: 9, heads: 1, size: 16, scale: 0.4},
		// The first queries see no key.
		{batch: 1, queries: 75, keys: 6, heads: 2, size: 24, causal: true},
		// One query reads a cache of keys.
		{batch: 2, queries: 1, keys: 131, heads: 2, size: 16, causal: true, mask: [2]int{1, 1}},
		{batch: 3, queries: 9, keys: 21, heads: 2, size: 40, mask: [2]int{3, 1}},
		{batch: 2, queries: 35, keys: 131, heads: 1, size: 8, mask: [2]int{1, 35}},
		// The masks hide every key from many queries.
		{batch: 3, queries: 21, keys: 3, heads: 2, size: 7, mask: [2]int{3, 21}},
		{batch: 2, queries: 18, keys: 18, heads: 1, size: 96, causal: true, mask: [2]int{2, 18}},
	} {
		keys := normal(s.batch, s.keys, s.heads, s.size)
		inputs := []input{normal(s.batch, s.queries, s.heads, s.size), keys, keys}
		if s.mask[0] > 0 {
			inputs = append(inputs, whole(ir.Int32, -1, 3, s.mask[0], s.mask[1], s.keys))
		}
		cases = append(cases, single(fmt.Sprintf("attention %+v", s), func(in values) value {
			opts := engine.AttentionOptions{Causal: s.causal, Scale: s.scale}
			if len(in) > 3 {
				opts.Mask = in[3].Scale(0.5)
			}
			return engine.Attention(in[0], in[1], in[2], opts)
		}, inputs...))
	}
	return cases
}
