package engine

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/internal/safetensors"
)

// bufferSuffixes end the names of what PyTorch's modules save, and origo has no use for: a
// batch norm's count of steps, which with a fixed momentum has no effect, and GPT-2's causal masks.
var bufferSuffixes = []string{".num_batches_tracked", ".attn.bias", ".attn.masked_bias"}

// tiedHeadName is Hugging Face's name for the weight of a language model's head.
const tiedHeadName = "lm_head.weight"

// underNames gives a file's tensors under the names of a model's variables, without what
// the model computes for itself. tied is the embedding that is also its head, or "".
func underNames(file map[string]safetensors.Tensor, wanted []string, tied string) map[string]safetensors.Tensor {
	file = unwrapped(file, wanted)
	prefix := omittedPrefix(file, wanted)
	tensors := map[string]safetensors.Tensor{}
	for name, t := range file {
		if name != tiedHeadName {
			name = prefix + name
		}
		isBuffer := slices.ContainsFunc(bufferSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if slices.Contains(wanted, name) || !isBuffer && len(t.Data) > 0 {
			tensors[name] = t
		}
	}
	// A tied weight is saved under either name, or both. A head that differs stays, to be refused.
	head, hasHead := tensors[tiedHeadName]
	embedding, hasEmbedding := tensors[tied]
	if hasHead && tied != "" && tied != tiedHeadName && (!hasEmbedding || bytes.Equal(head.Data, embedding.Data)) {
		tensors[tied] = head
		delete(tensors, tiedHeadName)
	}
	return tensors
}

// unwrapped drops the first parts that all of a file's names share, as a wrapper such as DataParallel
// adds them, until some name is the model's. If none ever is, it leaves the names as they are.
func unwrapped(file map[string]safetensors.Tensor, wanted []string) map[string]safetensors.Tensor {
	for inner := file; len(inner) > 0; inner = withoutSharedPrefix(inner) {
		isOffered := func(name string) bool {
			_, ok := inner[name]
			return ok
		}
		if slices.ContainsFunc(wanted, isOffered) || omittedPrefix(inner, wanted) != "" {
			return inner
		}
	}
	return file
}

// withoutSharedPrefix is nil unless all names have the same first part.
func withoutSharedPrefix(file map[string]safetensors.Tensor) map[string]safetensors.Tensor {
	inner := map[string]safetensors.Tensor{}
	modules := map[string]bool{}
	for name, t := range file {
		module, rest, isInModule := strings.Cut(name, ".")
		modules[module] = true
		if !isInModule || len(modules) > 1 {
			return nil
		}
		inner[rest] = t
	}
	return inner
}

// omittedPrefix is the first part of the model's names, such as "transformer.", if
// the file was saved from the module of that name and so lacks it.
func omittedPrefix(file map[string]safetensors.Tensor, wanted []string) string {
	if len(wanted) == 0 {
		return ""
	}
	module, rest, _ := strings.Cut(wanted[0], ".")
	prefix := module + "."
	_, hasRest := file[rest]
	hasPrefix := func(name string) bool { return strings.HasPrefix(name, prefix) }
	lacksPrefix := func(name string) bool { return !hasPrefix(name) }
	if !hasRest || slices.ContainsFunc(wanted, lacksPrefix) || slices.ContainsFunc(slices.Collect(maps.Keys(file)), hasPrefix) {
		return ""
	}
	return prefix
}
