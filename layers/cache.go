package layers

import (
	"fmt"

	"github.com/origo/origo/engine"
)

// A Cache carries the keys and values of causal attention from one call to the next, so
// that a model which has read a text scores the next symbol without reading it again.
// [CachedStep] makes one.
type Cache struct {
	// before is the number of steps [B] that earlier calls have read.
	before engine.Value
	read   func(name string) engine.Value
	next   map[string]engine.Value
	used   int // by attention layers, so far
}

func cacheNames(layer int) (keys, values string) {
	return fmt.Sprint("keys", layer), fmt.Sprint("values", layer)
}

// Positions numbers the steps of x [B,T,...] with Int32 from 0, as [1,T]. With a cache
// they go on from those that it has read, and are [B,T].
func Positions(x engine.Value, cache *Cache) engine.Value {
	steps := x.Graph().Iota(x.Dim(1)).Reshape(1, -1)
	if cache != nil {
		steps = steps.Add(cache.before.Reshape(-1, 1))
	}
	return steps.ToInt32()
}

// extend puts the earlier keys and values before k and v [B,T,H,D], and gives a mask that hides
// the slots not yet filled. The newest are last, so causal attention needs no offset.
func (c *Cache) extend(k, v engine.Value) (keys, values, mask engine.Value) {
	batch := k.Dim(0)
	steps := k.Dim(1)
	join := func(name string, fresh engine.Value) engine.Value {
		earlier := c.read(name)
		all := engine.Concat(1, earlier, fresh.Reshape(batch, steps, -1))
		c.next[name] = all.Slice(1, steps, all.Dim(1))
		return all.Reshape(batch, all.Dim(1), k.Dim(2), k.Dim(3))
	}
	keysName, valuesName := cacheNames(c.used)
	c.used++
	keys = join(keysName, k)
	values = join(valuesName, v)

	slots := keys.Dim(1)
	firstFilled := c.before.Scale(-1).Shift(float64(slots-steps)).Reshape(batch, 1, 1)
	return keys, values, k.Graph().Iota(slots).Shift(1).Sub(firstFilled)
}
