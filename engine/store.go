package engine

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"unicode/utf8"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
)

// Store holds named variables on a device, for any number of programs to share.
// One goroutine may use it at a time.
type Store struct {
	device    *backend.Handle
	team      backend.Team // nil for a process that works alone
	seed      uint64
	variables map[string]*variable
	closed    bool
	owner     *Store // whose variables these are, in a fork

	// A sealed store is a trained net's. It creates only parameters that were removed.
	sealed  bool
	removed map[string]bool
}

// variable is an array in device memory.
type variable struct {
	backend.Buffer
	device    backend.Backend
	name      string
	trainable bool
	frozen    bool // optimizers leave it alone
	computed  bool // a program assigns it
	freed     bool
	absent    bool      // it stands for a parameter that a sealed store lacks
	origin    *variable // whose memory this is, in a fork
}

// checkName refuses a name that a safetensors file cannot hold.
func checkName(name string) error {
	switch {
	case name == "__metadata__":
		return errors.New("safetensors reserves that name, so choose another")
	case !utf8.ValidString(name):
		return errors.New("a name must be UTF-8")
	}
	return nil
}

// check fails if the variable's memory has gone.
func (v *variable) check() error {
	switch {
	case v == nil:
		return errors.New("a variable that is in use has been removed")
	case v.freed:
		return fmt.Errorf("the variable %q is in use, and has been removed", v.name)
	case v.origin != nil:
		return v.origin.check()
	}
	return nil
}

// overflowed reports whether a variable's values come of failed arithmetic. An
// infinity that no program computed was meant, as in a mask.
func (v *variable) overflowed(values []float32) bool {
	return v.DType == ir.Float32 && hasNonFinite(values, !v.computed)
}

func hasNonFinite(values []float32, excuseInfinity bool) bool {
	return slices.ContainsFunc(values, func(x float32) bool {
		return notFinite(x) && (!excuseInfinity || math.IsNaN(float64(x)))
	})
}

// ownPrefix starts the names of the engine's own variables.
const ownPrefix = "origo/"

// clockName is the variable that counts the steps that have drawn random numbers.
const clockName = ownPrefix + "clock"

// NewStore makes an empty store. The seed decides initial values and random draws.
func NewStore(d *device.Device, seed uint64) *Store {
	s := &Store{device: (*backend.Handle)(d), seed: seed, variables: map[string]*variable{}}
	if d != nil {
		s.team = s.device.Backend().Info().Team
	}
	return s
}

// Names lists the variables, sorted.
func (s *Store) Names() []string { return slices.Sorted(maps.Keys(s.variables)) }

// Shape is the shape of a variable, or nil if there is none of that name.
func (s *Store) Shape(name string) []int {
	if v, ok := s.variables[name]; ok {
		return append([]int{}, v.Shape...)
	}
	return nil
}

// Get copies a variable from the device. It refuses an Int32 that no float32 equals.
func (s *Store) Get(name string) ([]float32, error) {
	return getAs[float32](s, s.variables, "variable", name)
}

// GetInt is [Store.Get] for integers. It refuses a Float32 that no int32 equals.
func (s *Store) GetInt(name string) ([]int32, error) {
	return getAs[int32](s, s.variables, "variable", name)
}

// Set overwrites a variable. It refuses a value that the variable's type cannot hold.
func (s *Store) Set(name string, values []float32) error {
	return setFrom(s, s.variables, "variable", name, values)
}

// SetInt is [Store.Set] for integers.
func (s *Store) SetInt(name string, values []int32) error {
	return setFrom(s, s.variables, "variable", name, values)
}

// Remove frees a variable, if there is one of that name, so that the name can
// take another shape. A program that reads it fails from then on.
func (s *Store) Remove(name string) {
	if s.variables[name] == nil {
		return
	}
	s.drop(func(other string) bool { return other == name })
	if s.removed == nil {
		s.removed = map[string]bool{}
	}
	s.removed[name] = true
}

func (s *Store) admitsParam(name string) bool {
	return !s.sealed || s.variables[name] != nil || s.removed[name]
}

// Close frees the variables.
func (s *Store) Close() {
	s.drop(func(string) bool { return true })
	s.closed = true
}

// check fails if the memory behind the store has gone.
func (s *Store) check() error {
	switch {
	case s == nil || s.device == nil:
		return errors.New("there is no device")
	case s.device.Closed():
		return errors.New("the device is closed")
	case s.closed:
		return errors.New("the model or its store is closed")
	case s.owner != nil:
		return s.owner.check()
	}
	return nil
}

func (s *Store) drop(match func(name string) bool) {
	for name, v := range s.variables {
		if match(name) {
			v.free()
			delete(s.variables, name)
		}
	}
}

// declare finds a variable, or creates it.
func (s *Store) declare(name string, t ir.Type, init Init) (*variable, error) {
	if v, ok := s.variables[name]; ok {
		if v.DType != t.DType || !slices.Equal(v.Shape, t.Shape) {
			return nil, fmt.Errorf("%q is already %v, not %v", name, v.Type, t)
		}
		return v, nil
	}
	v, err := s.allocate(name, t)
	if err != nil {
		return nil, err
	}
	values := make([]float32, t.Shape.Len())
	if init != nil {
		init(rand.New(rand.NewPCG(s.seed, hashName(name))), values)
	}
	if err := write(v, values); err != nil {
		v.free()
		return nil, err
	}
	s.variables[name] = v
	return v, nil
}

// allocate makes a variable that is the caller's to fill and to free.
func (s *Store) allocate(name string, t ir.Type) (*variable, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	b := s.device.Backend()
	memory, err := b.Alloc(t.Bytes())
	if err != nil {
		return nil, fault.Inputf("%s, %v: %w", name, t, err)
	}
	return &variable{Buffer: backend.Buffer{Memory: memory, Type: t}, device: b, name: name}, nil
}

func (v *variable) free() {
	if v.origin == nil {
		v.device.Free(v.Memory)
	}
	v.freed = true
}

func hashName(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return h.Sum64()
}

// Init fills a new variable. Its generator is seeded by the store and the
// variable's name, so the order of creation does not matter. Nil leaves zeros.
type Init func(random *rand.Rand, values []float32)

// Normal draws initial values from a normal distribution around zero.
func Normal(deviation float64) Init {
	return func(random *rand.Rand, values []float32) {
		for i := range values {
			values[i] = float32(deviation * random.NormFloat64())
		}
	}
}

// Uniform draws initial values uniformly from [low, high].
func Uniform(low, high float64) Init {
	return func(random *rand.Rand, values []float32) {
		for i := range values {
			values[i] = float32(low + (high-low)*random.Float64())
		}
	}
}

// Exactly starts a variable at the given values, repeated to fill it.
func Exactly(pattern ...float32) Init {
	return func(_ *rand.Rand, values []float32) {
		for i := 0; i < len(values) && len(pattern) > 0; {
			i += copy(values[i:], pattern)
		}
	}
}
