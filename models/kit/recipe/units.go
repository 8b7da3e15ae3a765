package recipe

import (
	"context"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// Choose draws one-hot rows by the probabilities along the last axis: the first of
// some exponential clocks to ring is drawn by its rate.
func Choose(probabilities engine.Value, site string) engine.Value {
	clocks := probabilities.Graph().Uniform(site, probabilities.Shape()...).Shift(1e-20).Log().Scale(-1)
	return probabilities.Div(clocks).ArgMax().OneHot(probabilities.Dim(-1))
}

// Rows makes each item a row, with an image's channels last, as they lie in the data.
func Rows(x engine.Value) engine.Value { return x.Reshape(x.Dim(0), -1) }

// WithOne puts a constant 1 before each row, whose weight is then a bias.
func WithOne(x engine.Value) engine.Value {
	return x.Pad(1, 1, 0, 1)
}

// Sign is 1 where x is positive, and -1 elsewhere.
func Sign(x engine.Value) engine.Value {
	return engine.Select(x, x.Graph().Const(1), x.Graph().Const(-1))
}

// OffDiagonal is a square matrix of ones, with zeros on its diagonal.
func OffDiagonal(g *engine.Graph, n int) engine.Value {
	return g.Const(1).Sub(g.Iota(n).Reshape(n, 1).Equal(g.Iota(n)))
}

// Spread is count Int32 indices at even intervals below total, which repeat if they must.
func Spread(g *engine.Graph, count, total int) engine.Value {
	return g.IotaInt(count).MulInt(g.ConstInt(total)).DivInt(g.ConstInt(count))
}

// Labels is the one-hot classes of a step's batch.
func Labels(s *engine.Step, set *data.Set) engine.Value {
	return s.Targets.OneHot(Classes(s.Graph, set))
}

// Errors measures a classifier whose scores are no log-probabilities, and so have no loss.
func Errors(predict func(engine.Value) engine.Value) func(inputs, targets engine.Value) map[string]engine.Value {
	return func(inputs, targets engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"error": inputs.Graph().Const(1).Sub(predict(inputs).ArgMax().Equal(targets))}
	}
}

// Separated finds whether a classifier is right on all of its training set.
func Separated(ctx context.Context, p *engine.Pause, set *data.Set) (bool, error) {
	measures, err := p.Net.Evaluate(ctx, set)
	if err != nil {
		return false, err
	}
	p.Findings["training_error"], p.Findings["separated"] = measures["error"], 0
	if measures["error"] == 0 {
		p.Findings["separated"] = 1
	}
	return measures["error"] == 0, nil
}
