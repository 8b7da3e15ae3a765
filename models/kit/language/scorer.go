package language

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// A scorer rates each symbol as the next of a text, which grows from call to call.
type scorer interface {
	scoresAfter(ctx context.Context, text []int32) ([]float32, error)
	close()
}

func newScorer(net *engine.Net, seed uint64) (scorer, error) {
	info := net.Info()
	step, ok := net.Signature("step")
	if !ok {
		if len(info.Schema.Shape) != 1 {
			return nil, engine.Inputf("%s takes items of shape %v, and a text is a row of symbols", info.Name, info.Schema.Shape)
		}
		return windowScorer{net, info}, nil
	}
	inputs := step.Inputs["inputs"]
	s := &stepScorer{info: info, capacity: step.Steps}
	switch {
	case len(step.Inputs) == 1 && inputs.DType == engine.Int32 && slices.Equal(inputs.Shape, []int{engine.Batch, engine.Length}):
		s.chunk = maxChunk
	case len(step.Inputs) == 1 && inputs.DType == engine.Int32 && slices.Equal(inputs.Shape, []int{engine.Batch, 1}):
		s.chunk = 1
	default:
		return nil, engine.Inputf(`the function "step" of %s must take only "inputs", as int32 [Batch, Length] or [Batch, 1]`, info.Name)
	}
	var err error
	s.session, err = net.Start("step", 1, seed, "prediction")
	return s, err
}

func row(symbols []int32) *tensor.Dense {
	return tensor.New(tensor.WithShape(1, len(symbols)), tensor.WithBacking(symbols))
}

// maxChunk is the most symbols read in one call, so that a long prompt needs little memory.
const maxChunk = 256

// stepScorer shows the function "step" only the symbols that its state has not seen.
type stepScorer struct {
	info    engine.Info
	session *engine.Session
	chunk   int
	// capacity is the most symbols that the state holds, or 0 for any number.
	capacity int
	// The state has seen text[from:to].
	from, to int
}

func (s *stepScorer) scoresAfter(ctx context.Context, text []int32) ([]float32, error) {
	if s.capacity > 0 && len(text)-s.from > s.capacity {
		// A state that holds positions cannot drop its oldest symbols, so it starts again.
		// After the prompt it leaves room, or each further symbol would cost a whole context.
		kept := s.capacity
		if s.to > 0 {
			kept -= s.capacity / 4
		}
		s.from = len(text) - kept
		s.to = s.from
		if err := s.session.Reset(); err != nil {
			return nil, err
		}
	}
	for ; len(text)-s.to > s.chunk; s.to += s.chunk {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.session.Run(data.Fields{"inputs": row(text[s.to:][:s.chunk])}); err != nil {
			return nil, err
		}
	}
	outputs, err := s.session.Call(data.Fields{"inputs": row(text[s.to:])})
	if err != nil {
		return nil, err
	}
	s.to = len(text)
	scores := outputs["prediction"]
	classes := len(s.info.Schema.Classes)
	if scores.Dtype() != tensor.Float32 || scores.Size() != classes {
		return nil, engine.Inputf(`the function "step" of %s predicts %v %v, and must score each of its %d symbols`,
			s.info.Name, scores.Dtype(), scores.Shape(), classes)
	}
	return scores.Float32s(), nil
}

func (s *stepScorer) close() { s.session.Close() }

// windowScorer predicts from the last window of the text.
type windowScorer struct {
	net  *engine.Net
	info engine.Info
}

func (s windowScorer) scoresAfter(_ context.Context, text []int32) ([]float32, error) {
	// A short text is padded at its end, which a model that predicts the next symbol cannot look at.
	window := make([]int32, s.info.Schema.Shape[0])
	used := copy(window, text[max(0, len(text)-len(window)):])
	outputs, err := s.net.Predict(row(window))
	if err != nil {
		return nil, err
	}
	classes := len(s.info.Schema.Classes)
	if classes == 0 || outputs.Size() != len(window)*classes || outputs.Shape()[outputs.Dims()-1] != classes {
		return nil, engine.Inputf("%s predicts %v, and to continue a text it must score each of its %d symbols at each of %d steps",
			s.info.Name, outputs.Shape()[1:], classes, len(window))
	}
	return outputs.Float32s()[(used-1)*classes:][:classes], nil
}

func (windowScorer) close() {}
