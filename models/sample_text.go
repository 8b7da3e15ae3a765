package models

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/language"
)

func continueText(net *engine.Net, length int, opts SampleOptions) (string, error) {
	return language.Sample(net, language.Options{
		Prompt: opts.Prompt, Count: length, Temperature: opts.Temperature, TopK: opts.TopK, Seed: opts.Seed,
	})
}
