package layers

import (
	"cmp"

	"github.com/origo/origo/engine"
)

// TransformerOptions adjust [TransformerBlock].
type TransformerOptions struct {
	// Causal, Mask, Rotary and Cache are the self-attention's: see [MultiHeadOptions].
	Causal bool
	Mask   engine.Value
	Rotary bool
	Cache  *Cache
	// Memory [B,S,E], if set, adds cross-attention after the self-attention.
	// MemoryMask [B or 1, T or 1, S] is optional.
	Memory, MemoryMask engine.Value
	// Hidden is the width of the feed-forward part; 0 means 4E.
	Hidden int
	// Activation is that of the feed-forward part; nil means [GELUTanh].
	Activation func(engine.Value) engine.Value
	// Norm comes before each part; nil means [LayerNorm].
	Norm func(x engine.Value, name string) engine.Value
	// Dropout applies to the output of each part.
	Dropout float64
	// AttentionInit, if set, starts the weight that makes queries, keys and values.
	AttentionInit engine.Init
	// OutputInit, if set, starts the last weight of each part. Deep stacks train better if it is small.
	OutputInit engine.Init
	// GPT2 gives the parameters the names and layouts of Hugging Face's GPT2Block.
	GPT2 bool
}

// blockNames names the parts of a block. Those of projections are prefixes.
type blockNames struct {
	selfNorm, selfIn, selfOut    string
	crossNorm, crossIn, crossOut string
	feedNorm, feedIn, feedOut    string
}

func (opts TransformerOptions) names() blockNames {
	if opts.GPT2 {
		return blockNames{
			selfNorm: "ln_1", selfIn: "attn.c_attn.", selfOut: "attn.c_proj.",
			feedNorm: "ln_2", feedIn: "mlp.c_fc.", feedOut: "mlp.c_proj.",
		}
	}
	names := blockNames{
		selfNorm: "norm1", selfIn: "self_attn.in_proj_", selfOut: "self_attn.out_proj.",
		crossNorm: "norm2", crossIn: "multihead_attn.in_proj_", crossOut: "multihead_attn.out_proj.",
		feedNorm: "norm2", feedIn: "linear1.", feedOut: "linear2.",
	}
	if isSet(opts.Memory) {
		names.feedNorm = "norm3"
	}
	return names
}

// TransformerBlock is a pre-norm block over x [B,T,E]:
//
//	x += attention(norm(x))
//	x += dense(activation(dense(norm(x))))
//
// Its parameters are those of torch.nn.TransformerEncoderLayer with norm_first, or with a
// Memory those of TransformerDecoderLayer. options apply to each of its projections,
// whose weights otherwise start by Glorot's uniform rule. The result is [engine.Value.Named] name.
func TransformerBlock(x engine.Value, name string, heads int, opts TransformerOptions, options ...Option) engine.Value {
	if opts.GPT2 && isSet(opts.Memory) {
		return x.Graph().Errorf("TransformerBlock: a block of GPT-2 takes no memory")
	}
	if opts.Norm == nil {
		opts.Norm = LayerNorm
	}
	if opts.Activation == nil {
		opts.Activation = GELUTanh
	}
	dense := func(part string, init engine.Init) projection {
		p := projection{paramsOf(name+"."+part, nil, options), opts.GPT2}
		if init != nil {
			WeightInit(init)(&p.params)
		}
		return p
	}
	norm := func(part string) engine.Value { return opts.Norm(x, name+"."+part) }
	names := opts.names()

	self := MultiHeadOptions{Causal: opts.Causal, Mask: opts.Mask, Rotary: opts.Rotary, Cache: opts.Cache}
	y := multiHead(norm(names.selfNorm), heads, self, dense(names.selfIn, opts.AttentionInit), dense(names.selfOut, opts.OutputInit))
	x = x.Add(Dropout(y, opts.Dropout))
	if isSet(opts.Memory) {
		cross := MultiHeadOptions{Memory: opts.Memory, Mask: opts.MemoryMask}
		y = multiHead(norm(names.crossNorm), heads, cross, dense(names.crossIn, opts.AttentionInit), dense(names.crossOut, opts.OutputInit))
		x = x.Add(Dropout(y, opts.Dropout))
	}
	hidden := dense(names.feedIn, nil).apply(norm(names.feedNorm), cmp.Or(opts.Hidden, 4*x.Dim(-1)))
	y = dense(names.feedOut, opts.OutputInit).apply(opts.Activation(hidden), x.Dim(-1))
	return x.Add(Dropout(y, opts.Dropout)).Named(name)
}
