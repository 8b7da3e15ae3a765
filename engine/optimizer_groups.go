package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Group sets some parameters apart from the rest of an [Optimizer]'s. A parameter
// may be in several groups, and then all of them apply, so their factors multiply.
type Group struct {
	// Params are patterns, in which * matches anything. A layer's name matches all
	// that is in it, so "fc1" matches "fc1.weight". A pattern that starts with !
	// takes out what it matches. One that matches nothing is an error.
	Params []string
	// RateFactor multiplies the learning rate; 0 means 1.
	RateFactor float64 `json:",omitempty"`
	// NoDecay spares the parameters from weight decay.
	NoDecay bool `json:",omitempty"`
	// Frozen leaves the parameters as they are, and computes no gradient for them. A
	// batch norm whose running statistics it matches uses those, and keeps them.
	Frozen bool `json:",omitempty"`
	// Optimizer, if set, moves the parameters instead, with its own clipping and schedules.
	Optimizer *Optimizer `json:",omitempty"`
}

func (g Group) check() error {
	switch {
	case len(g.Params) == 0:
		return errors.New("it has no Params")
	case !(g.RateFactor >= 0) || math.IsInf(g.RateFactor, 0):
		return fmt.Errorf("its rate factor is %v, and must be a number that is not negative", g.RateFactor)
	case g.Optimizer == nil:
		return nil
	case slices.ContainsFunc(g.Optimizer.Groups, func(inner Group) bool { return inner.Optimizer != nil }):
		return errors.New("its optimizer has further optimizers: give them groups beside this one")
	case g.Optimizer.Steps != 0:
		return errors.New("its optimizer has Steps: set that in the outer one, where it counts for all")
	}
	return g.Optimizer.check()
}

// A selector picks variables by the patterns of [Group.Params].
type selector []pattern

type pattern struct {
	*regexp.Regexp
	text     string
	excludes bool
}

func newSelector(patterns []string) selector {
	var s selector
	for _, text := range patterns {
		name, excludes := strings.CutPrefix(text, "!")
		expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")), `\*`, ".*")
		s = append(s, pattern{regexp.MustCompile(`(?s)^` + expression + `(\..*)?$`), text, excludes})
	}
	return s
}

// selects starts from every name if no pattern includes any.
func (s selector) selects(name string) bool {
	if strings.HasPrefix(name, ownPrefix) {
		return false
	}
	isIncluded := !slices.ContainsFunc(s, func(p pattern) bool { return !p.excludes })
	for _, p := range s {
		if !p.MatchString(name) {
			continue
		}
		if p.excludes {
			return false
		}
		isIncluded = true
	}
	return isIncluded
}

// check refuses a pattern that matches none of the names, since it is most likely misspelt.
func (s selector) check(names []string) error {
	const mostShown = 12
	for _, p := range s {
		if slices.ContainsFunc(names, p.MatchString) {
			continue
		}
		shown := strings.Join(names[:min(len(names), mostShown)], ", ")
		if len(names) > mostShown {
			shown += fmt.Sprintf(" and %d more", len(names)-mostShown)
		}
		return fmt.Errorf("the pattern %q matches no parameter: there are %s", p.text, cmp.Or(shown, "none"))
	}
	return nil
}

// A treatment is what its groups make of one parameter.
type treatment struct {
	// owner is the index of the group whose optimizer moves it, or -1.
	owner      int
	rateFactor float64
	noDecay    bool
	frozen     bool
}

// A grouping is an optimizer's groups, ready to be matched.
type grouping []struct {
	Group
	selector
	inner grouping // that of the group's own optimizer
}

func newGrouping(groups []Group) grouping {
	all := make(grouping, len(groups))
	for i, group := range groups {
		all[i].Group = group
		all[i].selector = newSelector(group.Params)
		if group.Optimizer != nil {
			all[i].inner = newGrouping(group.Optimizer.Groups)
		}
	}
	return all
}

func (all grouping) check(names []string) error {
	for _, group := range all {
		if err := group.selector.check(names); err != nil {
			return err
		}
		members := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !group.selects(name) })
		if err := group.inner.check(members); err != nil {
			return err
		}
	}
	return nil
}

func (all grouping) treatmentOf(name string) (treatment, error) {
	t := treatment{owner: -1, rateFactor: 1}
	for i, group := range all {
		if !group.selects(name) {
			continue
		}
		if group.Optimizer != nil {
			if t.owner >= 0 {
				return t, fmt.Errorf("%q is in groups %d and %d, and each has an optimizer of its own", name, t.owner+1, i+1)
			}
			t.owner = i
		}
		inner, err := group.inner.treatmentOf(name)
		if err != nil {
			return t, err
		}
		t.rateFactor *= cmp.Or(group.RateFactor, 1) * inner.rateFactor
		t.noDecay = t.noDecay || group.NoDecay || inner.noDecay
		t.frozen = t.frozen || group.Frozen || inner.frozen
	}
	return t, nil
}

func (all grouping) freezes(name string) bool {
	t, err := all.treatmentOf(name)
	return err == nil && t.frozen
}
