package models

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/models/gpt"
	"github.com/origo/origo/models/seq2seq"
)

var attention = []entry{
	newEntry("seq2seq", "LSTM encoder and decoder, with additive attention", []data.Kind{data.Pairs}, seq2seq.Default, seq2seq.New),
	newEntry("gpt", "GPT-2: a transformer that continues a text", []data.Kind{data.Text}, gpt.Default, gpt.New),
}
