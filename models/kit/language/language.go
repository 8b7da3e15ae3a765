// Package language draws text from any model that predicts the next symbol.
package language

import (
	"cmp"
	"context"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/origo/origo/engine"
)

// Options adjust [Sample].
type Options struct {
	// Prompt is the text to continue, of any length. With "" the text starts a line.
	Prompt string
	// Count is the number of symbols to draw.
	Count int
	// Temperature divides the scores. Under 1 favours the likelier symbols, and 0 always takes the likeliest.
	Temperature float64
	// TopK, if set, draws among only so many of the likeliest symbols.
	TopK int
	Seed uint64
}

// Sample continues a text. It uses the net's function "step" if there is one, as
// [engine.Function] describes. Otherwise Predict must score the next symbol at each
// step of a window, and the last window is read afresh for each symbol.
func Sample(net *engine.Net, opts Options) (string, error) {
	var text strings.Builder
	err := Stream(context.Background(), &text, net, opts)
	return text.String(), err
}

// Stream is [Sample], and writes each character as it is drawn. It stops when ctx ends or a write fails.
func Stream(ctx context.Context, w io.Writer, net *engine.Net, opts Options) error {
	if opts.Count < 0 || opts.TopK < 0 || !(opts.Temperature >= 0) {
		return engine.Inputf("the count, the temperature and top-k cannot be negative")
	}
	schema := net.Info().Schema
	text, err := schema.EncodeText(opts.Prompt)
	if err != nil {
		return err
	}
	if len(text) == 0 {
		text, err = schema.EncodeText("\n")
	}
	if err != nil {
		// The training text was one line.
		text = []int32{0}
	}
	model, err := newScorer(net, opts.Seed)
	if err != nil {
		return err
	}
	defer model.close()

	random := rand.New(rand.NewPCG(opts.Seed, 0))
	symbols := drawable(schema.Classes)
	written := len(text)
	for i := range opts.Count {
		if err := ctx.Err(); err != nil {
			return err
		}
		scores, err := model.scoresAfter(ctx, text)
		if err != nil {
			return err
		}
		text = append(text, draw(scores, symbols, opts, random))

		// A byte-pair encoding can spell part of a character, which then waits for the rest.
		piece := schema.DecodeText(text[written:])
		last, _ := utf8.DecodeLastRuneInString(piece)
		if last == utf8.RuneError && i < opts.Count-1 {
			continue
		}
		written = len(text)
		if _, err := io.WriteString(w, strings.ToValidUTF8(piece, "\uFFFD")); err != nil {
			return err
		}
	}
	return nil
}

// Illustrate is an [engine.Model]'s Illustrate, which shows a sample in the report.
func Illustrate(net *engine.Net) (engine.Figure, error) {
	text, err := Sample(net, Options{Count: 400, Temperature: 0.8})
	return engine.Figure{Title: "Samples", Caption: "Drawn from the model as it stands.", Text: text}, err
}

// drawable leaves out the symbols that spell nothing, which only pad an embedding.
func drawable(spellings []string) (symbols []int32) {
	for i, spelling := range spellings {
		if spelling != "" {
			symbols = append(symbols, int32(i))
		}
	}
	return symbols
}

// draw takes the largest score after Gumbel noise, which is a draw from their softmax.
func draw(scores []float32, candidates []int32, opts Options, random *rand.Rand) (best int32) {
	if 0 < opts.TopK && opts.TopK < len(candidates) {
		candidates = slices.Clone(candidates)
		slices.SortFunc(candidates, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
		candidates = candidates[:opts.TopK]
	}
	highest := math.Inf(-1)
	for _, symbol := range candidates {
		noisy := float64(scores[symbol]) - opts.Temperature*math.Log(random.ExpFloat64())
		if noisy > highest {
			best = symbol
			highest = noisy
		}
	}
	return best
}
