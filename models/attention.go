package models

import (
	"cmp"
	"strconv"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/gpt"
	"github.com/origo/origo/models/seq2seq"
)

var attention = []entry{
	newEntry("seq2seq", "LSTM encoder and decoder, with additive attention", []data.Kind{data.Pairs}, seq2seq.Default, seq2seq.New),
	newEntry("gpt", "GPT-2: a transformer that continues a text", []data.Kind{data.Text}, gpt.Default, gpt.New),
}

// UsualWindow is the [data.Options.UsualWindow] with which to read a text for a model, given its
// settings and any model that it starts from. For a gpt it is the context, so that it learns every position.
func UsualWindow(name string, settings map[string]string, start engine.Info) int {
	if name != "gpt" {
		return 0
	}
	context, err := strconv.Atoi(cmp.Or(settings["context"], start.Settings["context"]))
	if err != nil || context < 1 {
		// New reports a bad setting.
		return gpt.UsualWindow
	}
	return context
}
