package models

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// New makes a model of the catalogue, or the one in a .toml or .onnx file, for a data set, with
// its default recipe changed by settings.
//
// Besides the keys that [List] gives, "epochs", "steps", "batch", "accumulate" and "freeze"
// reach every phase, "lr" and "optimizer" reach the last, and "pretrain2.lr" reaches one of
// the phases that "pretrain.lr" reaches. The narrower key wins.
func New(name string, set *data.Set, settings map[string]string) (engine.Model, error) {
	return build(name, set, settings, origin{})
}

// NewLike is [New] for a model that is to start from another's weights. If that is the
// same model of the catalogue, its settings stand in place of the defaults. Otherwise,
// as for PyTorch's weights, the options that a plain network lacks are off.
func NewLike(name string, set *data.Set, settings map[string]string, other engine.Info) (engine.Model, error) {
	if other.Name != filepath.Base(name) {
		return build(name, set, settings, origin{isPlain: true})
	}
	return build(name, set, settings, origin{settings: other.Settings})
}

// Resume is [New] for a run that has begun. The settings and the phases in its
// checkpoint stand in place of the defaults, which may have changed since. The bare
// "epochs" and "steps" do not reach the phases that are over, so they can lengthen a finished run.
func Resume(name string, set *data.Set, settings map[string]string, begun *engine.Checkpoint) (engine.Model, error) {
	if begun.Name != filepath.Base(name) {
		return New(name, set, settings)
	}
	return build(name, set, settings, origin{settings: begun.Settings, restorePhases: begun.RestorePhases, reached: begun.Phase})
}

// An origin is what a model takes from an earlier one. Any part may be zero.
type origin struct {
	settings      map[string]string
	restorePhases func([]engine.Phase)
	reached       int // the index of a resumed run's phase
	isPlain       bool
}

// restore sets a configuration. An option that the earlier model does not know came
// later, and is off at its zero value.
func (o origin) restore(fields []field) error {
	for _, f := range fields {
		if o.settings != nil || o.isPlain && f.own {
			f.targets[0].SetZero()
		}
	}
	return apply(fields, maps.Clone(o.settings))
}

// lacks reports whether a field is such an option, which a resumed run must not come to record.
func (o origin) lacks(f field) bool {
	_, known := o.settings[f.key]
	return o.restorePhases != nil && !known && f.targets[0].IsZero()
}

func build(name string, set *data.Set, settings map[string]string, from origin) (engine.Model, error) {
	e, err := find(name)
	switch {
	case err != nil:
		return engine.Model{}, err
	case set.Len() == 0:
		return engine.Model{}, fault.Inputf("there is no data")
	case set.Kind != "" && !slices.Contains(e.Data, set.Kind):
		return engine.Model{}, fault.Inputf("%s takes %v, not %s", name, e.Data, set.Kind)
	}
	unused := maps.Clone(settings)
	fields, configured := e.configure(set)
	if err := cmp.Or(from.restore(fields), apply(fields, unused)); err != nil {
		return engine.Model{}, err
	}
	model := configured()
	if from.restorePhases != nil {
		from.restorePhases(model.Phases)
	}
	// A change of optimizer resets the rate, so it goes before any rate, however broad.
	ofPhases := append(phaseFieldsFrom(&model, from.reached), classWeightsField(&model, set))
	optimizers := slices.DeleteFunc(slices.Clone(ofPhases), func(f field) bool { return !strings.HasSuffix(f.key, "optimizer") })
	if err := apply(append(optimizers, ofPhases...), unused); err != nil {
		return engine.Model{}, err
	}
	if len(unused) > 0 {
		return engine.Model{}, errNoSetting(name, slices.Sorted(maps.Keys(unused))[0], slices.Concat(fields, ofPhases))
	}
	if model.Settings == nil {
		model.Settings = map[string]string{}
	}
	for _, f := range fields {
		if !from.lacks(f) {
			model.Settings[f.key] = f.String()
		}
	}
	return model, nil
}

func errNoSetting(model, key string, fields []field) error {
	unknown := fault.Unknown{Kind: fault.SettingName, Name: key}
	for _, f := range fields {
		unknown.Known = append(unknown.Known, f.key)
	}
	return fault.Inputf("%s has no setting %w: origo models lists them", model, unknown)
}
