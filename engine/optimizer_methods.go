package engine

import "math"

// A method is an update rule, with its defaults. It has no use for an option whose default is 0.
type method struct {
	prepare                     func(o Optimizer, a application) move
	rate, beta1, beta2, epsilon float64
}

// A move gives a parameter's next value. It is pointwise, so it compiles to one pass over memory.
type move func(param, direction Value) Value

var methods = map[string]method{
	"sgd":      {prepare: sgd, rate: 0.01},
	"rprop":    {prepare: rprop, rate: 0.01},
	"adagrad":  {prepare: adagrad, rate: 0.01, epsilon: 1e-10},
	"adadelta": {prepare: adadelta, rate: 1, beta2: 0.9, epsilon: 1e-6},
	"rmsprop":  {prepare: rmsprop, rate: 0.01, beta2: 0.99, epsilon: 1e-8},
	"adam":     {prepare: adam, rate: 0.001, beta1: 0.9, beta2: 0.999, epsilon: 1e-8},
	"adamw":    {prepare: adamw, rate: 0.001, beta1: 0.9, beta2: 0.999, epsilon: 1e-8},
}

func sgd(o Optimizer, a application) move {
	rate := a.scheduled(o.Rate, o.RateSchedule)
	momentum := a.scheduled(o.Momentum, o.MomentumSchedule)
	return o.decaying(func(param, direction Value) Value {
		if o.Momentum == 0 {
			return direction.Mul(rate)
		}
		velocity := a.accumulate(param, "velocity", momentum, direction)
		if o.Nesterov {
			return velocity.Mul(momentum).Add(direction).Mul(rate)
		}
		return velocity.Mul(rate)
	})
}

// rprop gives each weight a step size, which grows while its direction keeps its
// sign. After a change of sign it shrinks, and the weight rests for a step.
func rprop(o Optimizer, a application) move {
	const shrink, grow, smallest, largest = 0.5, 1.2, 1e-6, 50
	pace := a.scheduled(1, o.RateSchedule)
	zero := a.Const(0)
	return o.decaying(func(param, direction Value) Value {
		lastSign := a.slot(param, "sign", nil)
		lastSize := a.slot(param, "size", Exactly(float32(o.Rate)))
		sign := zero.Less(direction).Sub(direction.Less(zero))
		agreement := sign.Mul(lastSign)
		// At -1, 0 and 1 this parabola is shrink, 1 and grow.
		factor := agreement.Scale((grow+shrink)/2 - 1).Shift((grow - shrink) / 2).Mul(agreement).Shift(1)
		size := lastSize.Mul(factor).Max(a.Const(smallest)).Min(a.Const(largest))
		sign = sign.gate(agreement.Shift(1))
		a.Assign(lastSign, sign)
		a.Assign(lastSize, size)
		return sign.Mul(size).Mul(pace)
	})
}

func adagrad(o Optimizer, a application) move {
	rate := a.scheduled(o.Rate, o.RateSchedule)
	return o.decaying(func(param, direction Value) Value {
		squares := a.accumulate(param, "square", a.Const(1), direction.Square())
		return direction.Mul(rate).Div(squares.Sqrt().Shift(o.Epsilon))
	})
}

func adadelta(o Optimizer, a application) move {
	rate := a.scheduled(o.Rate, o.RateSchedule)
	return o.decaying(func(param, direction Value) Value {
		square := a.average(param, "square", o.Beta2, direction.Square())
		change := direction.Mul(a.slot(param, "change", nil).Shift(o.Epsilon).Div(square.Shift(o.Epsilon)).Sqrt())
		a.average(param, "change", o.Beta2, change.Square())
		return change.Mul(rate)
	})
}

func rmsprop(o Optimizer, a application) move {
	rate := a.scheduled(o.Rate, o.RateSchedule)
	momentum := a.scheduled(o.Momentum, o.MomentumSchedule)
	return o.decaying(func(param, direction Value) Value {
		change := direction.Div(a.average(param, "square", o.Beta2, direction.Square()).Sqrt().Shift(o.Epsilon))
		if o.Momentum != 0 {
			change = a.accumulate(param, "velocity", momentum, change)
		}
		return change.Mul(rate)
	})
}

func adam(o Optimizer, a application) move {
	// The corrections for starting the averages at zero depend on time alone.
	rate := a.follow(timeFunction{
		at: func(t Time, step int) float64 {
			return o.Rate * o.RateSchedule.at(t) / (1 - math.Pow(o.Beta1, float64(step+1)))
		},
		isScheduled: o.RateSchedule != nil,
		settles:     settlesAfter(o.Beta1),
	})
	correction := a.follow(timeFunction{
		at:      func(_ Time, step int) float64 { return 1 / math.Sqrt(1-math.Pow(o.Beta2, float64(step+1))) },
		settles: settlesAfter(o.Beta2),
	})
	return o.decaying(func(param, direction Value) Value {
		mean := a.average(param, "mean", o.Beta1, direction)
		square := a.average(param, "square", o.Beta2, direction.Square())
		return mean.Mul(rate).Div(square.Sqrt().Mul(correction).Shift(o.Epsilon))
	})
}

// adamw keeps the decay out of Adam's averages.
func adamw(o Optimizer, a application) move {
	decay := a.scheduled(o.Rate*o.WeightDecay, o.RateSchedule)
	o.WeightDecay = 0
	undecayed := adam(o, a)
	return func(param, direction Value) Value { return undecayed(param, direction).Sub(param.Mul(decay)) }
}

// decaying moves a parameter by the change that its direction, less the weight decay, calls for.
func (o Optimizer) decaying(change func(param, direction Value) Value) move {
	return func(param, direction Value) Value {
		if o.WeightDecay != 0 {
			direction = direction.Sub(param.Scale(o.WeightDecay))
		}
		return param.Add(change(param, direction))
	}
}

// scheduled is base times a schedule.
func (a application) scheduled(base float64, schedule Schedule) Value {
	if schedule == nil {
		return a.Const(base)
	}
	return a.follow(timeFunction{at: func(t Time, _ int) float64 { return base * schedule(t) }, isScheduled: true})
}

// slot is a variable that belongs to param for as long as the optimizer lasts.
func (a application) slot(param Value, name string, init Init) Value {
	return a.State(a.prefix+param.variable.name+"/"+name, init, param.shape()...)
}

// accumulate keeps decay times its old value plus term in a slot, and returns the new value.
func (a application) accumulate(param Value, name string, decay, term Value) Value {
	old := a.slot(param, name, nil)
	next := old.Mul(decay).Add(term)
	a.Assign(old, next)
	return next
}

// average keeps a moving average in a slot, and returns the new value.
func (a application) average(param Value, name string, decay float64, term Value) Value {
	return a.accumulate(param, name, a.Const(decay), term.Scale(1-decay))
}
