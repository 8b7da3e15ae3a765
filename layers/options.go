package layers

import (
	"math"

	"github.com/origo/origo/engine"
)

// An Option changes how a layer makes its parameters. Without any, weights start
// by He's uniform rule, embeddings from the standard normal, and biases at zero.
type Option func(*params)

// WeightInit gives a layer's weights their initial values. Nil leaves zeros.
func WeightInit(init engine.Init) Option {
	return func(p *params) {
		p.weightInit = init
		p.hasWeightInit = true
	}
}

// BiasInit gives a layer's bias its initial values.
func BiasInit(init engine.Init) Option { return func(p *params) { p.biasInit = init } }

// NoBias leaves a layer's bias out.
func NoBias() Option { return func(p *params) { p.noBias = true } }

// params declares the weight and the bias of one layer.
type params struct {
	name                  string
	weightInit, biasInit  engine.Init
	hasWeightInit, noBias bool
}

func paramsOf(name string, usual engine.Init, options []Option) params {
	p := params{name: name, weightInit: usual}
	for _, option := range options {
		option(&p)
	}
	return p
}

func (p params) weight(g *engine.Graph, shape ...int) engine.Value {
	return g.Param(p.name+".weight", p.weightInit, shape...)
}

// addBias adds name.bias along the last axis, if the layer has one.
func (p params) addBias(y engine.Value) engine.Value {
	if p.noBias {
		return y
	}
	return y.Add(y.Graph().Param(p.name+".bias", p.biasInit, y.Dim(-1)))
}

// scaled is He's initialisation, which keeps the variance through a ReLU layer.
func scaled(fanIn int) engine.Init {
	bound := math.Sqrt(6 / float64(fanIn))
	return engine.Uniform(-bound, bound)
}
