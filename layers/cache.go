package layers

import (
	"fmt"

	"github.com/origo/origo/engine"
)

// A Cache carries the keys and values of causal attention from one call to the next, so
// that a model which has read a text scores the next symbol without reading it again.
// [CachedStep] makes one.
type Cache struct {
	state engine.Value // a record
	next  engine.Fields
	// filled is the number of steps [B] that earlier calls have read.
	filled engine.Value
	// used counts the attention layers so far, which take their keys and values in turn.
	used int
}

func cacheNames(layer int) (keys, values string) {
	return fmt.Sprint("keys", layer), fmt.Sprint("values", layer)
}

// CachedStep makes the function "step" of a transformer with so many layers of causal attention,
// of one width, that sees up to context symbols. features reads Int32 symbols [B,T], passes the
// cache to each of those layers and to [Positions], and gives [B,T,E]. head turns those of the last
// step [B,E] into scores.
func CachedStep(layers, width, context int, features func(symbols engine.Value, cache *Cache) engine.Value, head func(engine.Value) engine.Value) engine.Function {
	state := map[string]engine.Port{"filled": {DType: engine.Int32, Shape: []int{engine.Batch}}}
	for layer := range layers {
		keys, values := cacheNames(layer)
		state[keys] = engine.Port{Shape: []int{engine.Batch, context, width}}
		state[values] = state[keys]
	}
	body := func(in engine.Value) engine.Value {
		symbols := in.Field("inputs")
		steps := symbols.Dim(1)
		cache := &Cache{state: in, next: engine.Fields{}, filled: in.Field("filled")}
		all := features(symbols, cache)
		if cache.used != layers {
			return in.Graph().Errorf("CachedStep: the cache is for %d layers of attention, and %d used it", layers, cache.used)
		}
		cache.next["prediction"] = head(all.Slice(1, steps-1, steps).Reshape(symbols.Dim(0), -1))
		cache.next["filled"] = cache.filled.AddInt(in.Graph().ConstInt(steps))
		return engine.Record(cache.next)
	}
	return engine.Function{
		Inputs: map[string]engine.Port{"inputs": {DType: engine.Int32, Shape: []int{engine.Batch, engine.Length}}},
		State:  state, Steps: context, Body: body,
	}
}

// Positions numbers the steps of x [B,T,...] with Int32 from 0, as [1,T]. With a cache
// they go on from those that it has read, and are [B,T].
func Positions(x engine.Value, cache *Cache) engine.Value {
	steps := x.Graph().IotaInt(x.Dim(1)).Reshape(1, -1)
	if cache == nil {
		return steps
	}
	return steps.AddInt(cache.filled.Reshape(-1, 1))
}

// extend puts the earlier keys and values before k and v [B,T,H,D], and gives a mask that hides
// the slots not yet filled. The newest are last, so causal attention needs no offset.
func (c *Cache) extend(k, v engine.Value) (keys, values, mask engine.Value) {
	batch := k.Dim(0)
	steps := k.Dim(1)
	join := func(name string, fresh engine.Value) engine.Value {
		all := engine.Concat(1, c.state.Field(name), fresh.Reshape(batch, steps, -1))
		c.next[name] = all.Slice(1, steps, all.Dim(1))
		return all.Reshape(batch, all.Dim(1), k.Dim(2), k.Dim(3))
	}
	keysName, valuesName := cacheNames(c.used)
	c.used++
	keys = join(keysName, k)
	values = join(valuesName, v)

	slots := keys.Dim(1)
	firstFilled := c.filled.Scale(-1).Shift(float64(slots-steps)).Reshape(batch, 1, 1)
	return keys, values, k.Graph().Iota(slots).Shift(1).Sub(firstFilled)
}
