package autoreg

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/origo/origo/engine"
)

// variables are all that a graph needs of an average, by name.
func (a *Average) variables() map[string][]float64 {
	return map[string][]float64{
		"linear.weight": a.plain.weight, "linear.bias": a.plain.bias,
		"linear.log.weight": a.log.weight, "linear.log.bias": a.log.bias,
		"linear.log.share": {a.log.share}, "linear.log.floor": {a.floor},
		// The graph divides by it, even if the branch has no share.
		"linear.log.rate": {max(float64(a.log.transform), minRate)},
	}
}

// Store replaces the average that [Forecast] reads.
func (a *Average) Store(store *engine.Store) error {
	variables := a.variables()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if err := store.Set(name, toFloat32(variables[name])); err != nil {
			return err
		}
	}
	return nil
}

func toFloat32(values []float64) []float32 {
	cast := make([]float32, len(values))
	for i, v := range values {
		cast[i] = float32(v)
	}
	return cast
}

// Forecast gives the next values [B,horizon] of windows [B,T,F], in their standard units.
// Its variables are not trained. If the store lacks them, they are those of fit's average.
func Forecast(windows engine.Value, horizon int, fit func() *Average) engine.Value {
	g, steps, features := windows.Graph(), windows.Dim(1), windows.Dim(2)
	state := func(name string, shape ...int) engine.Value {
		return g.State(name, func(_ *rand.Rand, values []float32) { copy(values, toFloat32(fit().variables()[name])) }, shape...)
	}
	regress := func(name string, x engine.Value) engine.Value {
		weight := state(name+".weight", horizon, steps*features)
		return x.Reshape(-1, steps*features).MatMul(weight.T()).Add(state(name+".bias", horizon))
	}
	plain := regress("linear", windows)

	rate := state("linear.log.rate", 1)
	floor := state("linear.log.floor", 1)
	values := windows.Slice(2, 0, 1)
	logs := values.Max(floor).Mul(rate).Shift(1).Log().Div(rate)
	if features > 1 {
		logs = engine.Concat(2, logs, windows.Slice(2, 1, features))
	}
	exponent := regress("linear.log", logs).Mul(rate).Min(g.Const(maxExponent))
	fromLogs := exponent.Exp().Shift(-1).Div(rate)

	// A window that comes near zero, or crosses it, is left to the plain branch.
	isClear := values.Less(floor).Sum(1, 2).Equal(g.Const(0)).Reshape(-1, 1)
	return plain.Add(fromLogs.Sub(plain).Mul(isClear.Mul(state("linear.log.share", 1))))
}
