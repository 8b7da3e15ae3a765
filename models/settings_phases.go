package models

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// phase is a phase of a model, with the settings that its schedule is made from.
type phase struct {
	*engine.Phase
	model    *engine.Model
	schedule string
	warmUp   float64
	groups   groupSettings
	// schedules are those that the phase can be given, by name.
	schedules map[string]engine.Schedule
}

func newPhase(model *engine.Model, p *engine.Phase) *phase {
	return &phase{Phase: p, model: model, schedule: "recipe", groups: groupSettings{base: p.Optimizer.Groups}, schedules: map[string]engine.Schedule{
		"recipe": p.Optimizer.RateSchedule, "constant": nil, "cosine": engine.Cosine, "step": engine.StepDecay(0.1, 0.5, 0.75),
	}}
}

// reschedule puts the settings into effect. Functions cannot be compared, so it
// also records them among the model's settings, which a resumed run must match.
func (p *phase) reschedule() error {
	schedule, ok := p.schedules[p.schedule]
	switch {
	case !ok:
		return fault.Inputf("unknown schedule %q: use one of %v", p.schedule, slices.Sorted(maps.Keys(p.schedules)))
	case !(p.warmUp <= 1):
		return fault.Inputf("warm-up is %v, and must be a fraction of the phase, from 0 to 1", p.warmUp)
	}
	p.Optimizer.RateSchedule = engine.WarmUp(p.warmUp).Times(schedule)
	record(p.model, p.Name+".schedule", p.schedule)
	record(p.model, p.Name+".warm-up", fmt.Sprint(p.warmUp))
	return nil
}

// switchTo forgets what suited another method, since one's rate is no guide to another's.
func (p *phase) switchTo(method string) {
	o := &p.Optimizer
	if o.Method == method {
		return
	}
	o.Rate = 0
	o.Momentum = 0
	o.Nesterov = false
	// Adam and AdamW differ only in their decay.
	if !strings.HasPrefix(o.Method, "adam") || !strings.HasPrefix(method, "adam") {
		o.Beta1 = 0
		o.Beta2 = 0
		o.Epsilon = 0
	}
	if method == "sgd" {
		o.Momentum = 0.9
	}
}

// phaseFields lists the settings of a model's phases, from the broadest to the narrowest.
func phaseFields(model *engine.Model) []field { return phaseFieldsFrom(model, 0) }

// phaseFieldsFrom keeps the bare "epochs" and "steps" from the phases that a run has left behind.
func phaseFieldsFrom(model *engine.Model, reached int) []field {
	var all []*phase
	var groups, singles []string
	reach := map[string][]*phase{}
	for i := range model.Phases {
		p := newPhase(model, &model.Phases[i])
		group := strings.TrimRight(p.Name, "0123456789")
		all = append(all, p)
		groups = append(groups, group)
		reach[group] = append(reach[group], p)
		if group != p.Name {
			singles = append(singles, p.Name)
			reach[p.Name] = []*phase{p}
		}
	}
	last := all[len(all)-1:]
	fields := slices.Concat(lengthFields(all[min(reached, len(all)-1):]), stepFields(all), optimizerFields(last))
	groups = slices.Compact(groups)
	for i, name := range append(groups, singles...) {
		for _, f := range slices.Concat(lengthFields(reach[name]), stepFields(reach[name]), optimizerFields(reach[name])) {
			f.key = name + "." + f.key
			f.listed = i < len(groups)
			fields = append(fields, f)
		}
	}
	return append(fields, field{
		key: "patience", help: "if set, stop after this many epochs with no better validation, and keep the best",
		listed: true, targets: across(last, func(p *phase) *int { return &p.Patience }),
	})
}

func across[T int | float64 | string | bool](phases []*phase, part func(*phase) *T) (targets []reflect.Value) {
	for _, p := range phases {
		targets = append(targets, reflect.ValueOf(part(p)).Elem())
	}
	return targets
}

// each gives a function that acts on all of some phases.
func each(phases []*phase, act func(*phase) error) func() error {
	return func() error {
		for _, p := range phases {
			if err := act(p); err != nil {
				return err
			}
		}
		return nil
	}
}

func lengthFields(phases []*phase) []field {
	forgetSteps := func(string) {
		for _, p := range phases {
			p.Steps = 0
		}
	}
	return []field{
		{key: "epochs", help: "passes over the data; more by default for a small set", positive: true, before: forgetSteps,
			targets: across(phases, func(p *phase) *int { return &p.Epochs })},
		{key: "steps", help: "if set, the length in place of epochs", positive: true,
			targets: across(phases, func(p *phase) *int { return &p.Steps })},
	}
}

func stepFields(phases []*phase) []field {
	return []field{
		{key: "batch", help: "items that are computed at once", positive: true,
			targets: across(phases, func(p *phase) *int { return &p.Batch })},
		{key: "accumulate", help: "if set, so many batches make one step",
			targets: across(phases, func(p *phase) *int { return &p.Accumulate })},
		{key: "freeze", help: "layers or parameters to leave as they are, with commas between them; * matches anything, and ! takes out", after: each(phases, (*phase).regroup),
			targets: across(phases, func(p *phase) *string { return &p.groups.freeze })},
		{key: "items", help: "if set, train on only so many items, at even intervals",
			targets: across(phases, func(p *phase) *int { return &p.Items })},
	}
}

func optimizerFields(phases []*phase) []field {
	switchTo := func(method string) {
		for _, p := range phases {
			p.switchTo(method)
		}
	}
	reschedule := each(phases, (*phase).reschedule)
	regroup := each(phases, (*phase).regroup)
	return []field{
		{key: "optimizer", help: "sgd, rprop, adagrad, adadelta, rmsprop, adam or adamw", before: switchTo,
			targets: across(phases, func(p *phase) *string { return &p.Optimizer.Method })},
		{key: "lr", help: "learning rate", positive: true,
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.Rate })},
		{key: "momentum", help: "of sgd or rmsprop",
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.Momentum })},
		{key: "nesterov", help: "whether sgd looks ahead along its momentum",
			targets: across(phases, func(p *phase) *bool { return &p.Optimizer.Nesterov })},
		betaField("beta1", "of adam's average of the gradients; by default 0.9",
			across(phases, func(p *phase) *float64 { return &p.Optimizer.Beta1 })),
		betaField("beta2", "of the average of their squares; by default 0.999 in adam, 0.99 in rmsprop and 0.9 in adadelta",
			across(phases, func(p *phase) *float64 { return &p.Optimizer.Beta2 })),
		{key: "epsilon", help: "keeps an adaptive method's divisor from zero; by default PyTorch's", positive: true, isAuto: true,
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.Epsilon })},
		{key: "weight-decay", help: "L2 penalty on every parameter; decoupled in adamw",
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.WeightDecay })},
		{key: "no-decay", help: "layers or parameters to spare from weight decay, named as for freeze", after: regroup,
			targets: across(phases, func(p *phase) *string { return &p.groups.noDecay })},
		{key: "lr-factor", help: "NAME:FACTOR multiplies the rate of a layer or a parameter; several have commas between them", after: regroup,
			targets: across(phases, func(p *phase) *string { return &p.groups.rateFactors })},
		{key: "clip", help: "if set, the largest joint norm of the gradients",
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.ClipNorm })},
		{key: "max-norm", help: "if set, the largest norm of a unit's incoming weights",
			targets: across(phases, func(p *phase) *float64 { return &p.Optimizer.MaxNorm })},
		{key: "schedule", help: "of the rate: the recipe's own, or constant, cosine or step", after: reschedule,
			targets: across(phases, func(p *phase) *string { return &p.schedule })},
		{key: "warm-up", help: "fraction of the phase over which the rate also climbs", after: reschedule,
			targets: across(phases, func(p *phase) *float64 { return &p.warmUp })},
	}
}

// betaField takes 0 at its word, which to the engine would mean the default.
func betaField(key, help string, targets []reflect.Value) field {
	return field{key: key, help: help, targets: targets, isAuto: true, after: func() error {
		for _, beta := range targets {
			if beta.Float() == 0 {
				beta.SetFloat(engine.ZeroBeta)
			}
		}
		return nil
	}}
}

// record notes a setting among the model's, which a resumed run must match.
func record(model *engine.Model, key, value string) {
	if model.Settings == nil {
		model.Settings = map[string]string{}
	}
	model.Settings[key] = value
}
