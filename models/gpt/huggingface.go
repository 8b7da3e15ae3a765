package gpt

import (
	"encoding/json"
	"slices"

	"github.com/origo/origo/engine"
)

// huggingFaceConfig is the part of transformers' GPT2Config that decides a model's numbers.
type huggingFaceConfig struct {
	ModelType     string  `json:"model_type"`
	Layers        int     `json:"n_layer"`
	Width         int     `json:"n_embd"`
	Heads         int     `json:"n_head"`
	Context       int     `json:"n_positions"`
	Dropout       float64 `json:"resid_pdrop"`
	Activation    string  `json:"activation_function"`
	Epsilon       float64 `json:"layer_norm_epsilon"`
	Scaled        bool    `json:"scale_attn_weights"`
	ScaledByDepth bool    `json:"scale_attn_by_inverse_layer_idx"`
}

// tanhGELUs are transformers' names for what layers.GELUTanh computes.
var tanhGELUs = []string{"gelu_new", "gelu_fast", "gelu_pytorch_tanh"}

// ParseConfig reads the config.json that Hugging Face's transformers saves with a GPT-2.
// It refuses the variants whose weights would fit this model, and give other numbers.
// Another n_inner or an untied head fails later, when the weights are loaded. Attention weights
// are never dropped, so attn_pdrop has no effect.
func ParseConfig(text []byte) (Config, error) {
	// A file may leave out what is as in GPT-2 small.
	c := huggingFaceConfig{Layers: 12, Width: 768, Heads: 12, Context: 1024, Dropout: 0.1, Activation: "gelu_new", Epsilon: 1e-5, Scaled: true}
	err := json.Unmarshal(text, &c)
	switch {
	case err != nil:
		return Config{}, engine.Inputf("%w", err)
	case c.ModelType != "gpt2":
		return Config{}, engine.Inputf("its model_type is %q, and gpt takes the weights of a \"gpt2\"", c.ModelType)
	case !slices.Contains(tanhGELUs, c.Activation):
		return Config{}, engine.Inputf("its activation_function is %q, and gpt has only GPT-2's \"gelu_new\"", c.Activation)
	case c.Epsilon != 1e-5:
		return Config{}, engine.Inputf("its layer_norm_epsilon is %v, and gpt has only GPT-2's 1e-05", c.Epsilon)
	case !c.Scaled || c.ScaledByDepth:
		return Config{}, engine.Inputf("gpt scales attention only as GPT-2 does: by scale_attn_weights, and not by scale_attn_by_inverse_layer_idx")
	}
	return Config{Layers: c.Layers, Width: c.Width, Heads: c.Heads, Context: c.Context, Span: c.Context, Dropout: c.Dropout}, nil
}
