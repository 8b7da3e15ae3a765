package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Optimizer says how parameters follow the directions that a learning rule gives
// them. It never sees a loss, so it serves any rule. The updates, and the constants
// that are not options here, are those of torch.optim.
type Optimizer struct {
	// Method is "sgd", the default, or "rprop", "adagrad", "adadelta", "rmsprop",
	// "adam" or "adamw".
	Method string `json:",omitempty"`
	// Rate is the learning rate, or rprop's first step size. 0 means 1 for
	// adadelta, 0.001 for adam and adamw, and 0.01 for the rest.
	Rate float64 `json:",omitempty"`
	// Momentum is that of sgd or rmsprop.
	Momentum float64 `json:",omitempty"`
	// Nesterov makes sgd look ahead along its momentum.
	Nesterov bool `json:",omitempty"`
	// Beta1 and Beta2 are how much of its averages of the directions and of their squares
	// adam keeps at each step; 0 means 0.9 and 0.999. Beta2 is also rmsprop's alpha
	// (0.99) and adadelta's rho (0.9). See [ZeroBeta].
	Beta1, Beta2 float64 `json:",omitempty"`
	// Epsilon keeps a divisor from zero. 0 means 1e-8, or 1e-10 for adagrad and 1e-6 for adadelta.
	Epsilon float64 `json:",omitempty"`
	// WeightDecay times a parameter is taken from its direction. With adamw, that
	// times the rate is taken from the parameter itself.
	WeightDecay float64 `json:",omitempty"`
	// ClipNorm, if set, scales all directions down alike until their joint norm is
	// at most this, before weight decay. Frozen parameters do not count. It must wait
	// for every direction, so they are all in memory at once.
	ClipNorm float64 `json:",omitempty"`
	// MaxNorm, if set, bounds the norm of each unit's incoming weights after each
	// update. The units run along the first axis of a parameter with two or more.
	MaxNorm float64 `json:",omitempty"`
	// RateSchedule and MomentumSchedule, if set, multiply Rate and Momentum. With rprop, the
	// first multiplies the step that is taken.
	RateSchedule, MomentumSchedule Schedule `json:"-"`
	// Steps is the length of the schedules in [Optimizer.Apply], after which they
	// keep their last values. In a [Phase] they last as long as it does.
	Steps int `json:",omitempty"`
	// Groups give some parameters another rate, no decay or another optimizer, or freeze them.
	Groups []Group `json:",omitempty"`
}

// ZeroBeta stands for a Beta1 or Beta2 of 0, since 0 itself means the default.
const ZeroBeta = 1e-300

// check refuses an unknown method, numbers out of range, and options that the method would ignore.
func (o Optimizer) check() error {
	name := cmp.Or(o.Method, "sgd")
	method, isKnown := methods[name]
	rates := o.rates()
	for _, name := range slices.Sorted(maps.Keys(rates)) {
		if v := *rates[name]; !(v >= 0) || math.IsInf(v, 0) {
			return fmt.Errorf("%s is %v, and must be a number that is not negative", name, v)
		}
	}
	switch {
	case !isKnown:
		return fmt.Errorf("unknown optimizer %q: use one of %v", name, slices.Sorted(maps.Keys(methods)))
	case o.Momentum != 0 && name != "sgd" && name != "rmsprop":
		return fmt.Errorf("%s has no momentum: only sgd and rmsprop do", name)
	case o.Nesterov && (name != "sgd" || o.Momentum == 0):
		return errors.New("nesterov needs sgd with some momentum")
	case o.Beta1 != 0 && method.beta1 == 0:
		return fmt.Errorf("%s has no beta1: only adam and adamw do", name)
	case o.Beta2 != 0 && method.beta2 == 0:
		return fmt.Errorf("%s has no beta2: only adam, adamw, rmsprop and adadelta do", name)
	case o.Epsilon != 0 && method.epsilon == 0:
		return fmt.Errorf("%s has no epsilon", name)
	case o.Epsilon != 0 && o.Epsilon < smallestEpsilon:
		return fmt.Errorf("epsilon is %v, and in float32 must be at least %v", o.Epsilon, smallestEpsilon)
	case float32(max(o.Beta1, o.Beta2)) >= 1:
		return fmt.Errorf("a beta is %v, and must be less than 1 in float32", max(o.Beta1, o.Beta2))
	case o.Steps < 0 || o.Steps > maxCountedSteps:
		return fmt.Errorf("the optimizer's Steps is %d, and must be from 0 to %d", o.Steps, maxCountedSteps)
	}
	for i, group := range o.Groups {
		if err := group.check(); err != nil {
			return fmt.Errorf("parameter group %d: %w", i+1, err)
		}
	}
	return nil
}

// smallestEpsilon is above the denormals, which are flushed to zero.
const smallestEpsilon = 1e-37

// rates are the options that are numbers, under the words that messages use.
func (o *Optimizer) rates() map[string]*float64 {
	return map[string]*float64{
		"learning rate": &o.Rate, "momentum": &o.Momentum, "weight decay": &o.WeightDecay, "clip norm": &o.ClipNorm, "max norm": &o.MaxNorm,
		"beta1": &o.Beta1, "beta2": &o.Beta2, "epsilon": &o.Epsilon,
	}
}

func (o Optimizer) withDefaults() Optimizer {
	o.Method = cmp.Or(o.Method, "sgd")
	usual := methods[o.Method]
	o.Rate = cmp.Or(o.Rate, usual.rate)
	o.Beta1 = cmp.Or(o.Beta1, usual.beta1)
	o.Beta2 = cmp.Or(o.Beta2, usual.beta2)
	o.Epsilon = cmp.Or(o.Epsilon, usual.epsilon)
	return o
}
