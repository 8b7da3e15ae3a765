package models

import (
	"context"
	"io"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/language"
)

func continueText(ctx context.Context, w io.Writer, net *engine.Net, length int, opts SampleOptions) error {
	return language.Stream(ctx, w, net, language.Options{
		Prompt: opts.Prompt, Count: length, Temperature: opts.Temperature, TopK: opts.TopK, Seed: opts.Seed,
	})
}
