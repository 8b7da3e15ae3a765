package models

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// groupSettings are the settings that make a phase's parameter groups, as they were typed.
type groupSettings struct {
	freeze, noDecay, rateFactors string
	// base are the groups of the recipe, or of the run that is resumed.
	base []engine.Group
}

// regroup adds to the base the groups that the settings ask for, unless a resumed run has them already.
func (p *phase) regroup() error {
	asked, err := p.groups.parse()
	p.Optimizer.Groups = slices.Clone(p.groups.base)
	for _, group := range asked {
		isThere := slices.ContainsFunc(p.groups.base, func(other engine.Group) bool { return reflect.DeepEqual(other, group) })
		if !isThere {
			p.Optimizer.Groups = append(p.Optimizer.Groups, group)
		}
	}
	return err
}

func (s groupSettings) parse() (groups []engine.Group, err error) {
	if patterns := splitList(s.freeze); patterns != nil {
		groups = append(groups, engine.Group{Params: patterns, Frozen: true})
	}
	if patterns := splitList(s.noDecay); patterns != nil {
		groups = append(groups, engine.Group{Params: patterns, NoDecay: true})
	}
	for _, part := range splitList(s.rateFactors) {
		colon := strings.LastIndex(part, ":")
		factor, err := strconv.ParseFloat(strings.TrimSpace(part[colon+1:]), 64)
		if colon < 1 || err != nil || !(factor > 0) {
			return nil, fault.Inputf("lr-factor has %q, which is not NAME:FACTOR with a factor above 0; for no change at all, use freeze", part)
		}
		groups = append(groups, engine.Group{Params: []string{strings.TrimSpace(part[:colon])}, RateFactor: factor})
	}
	return groups, nil
}

// splitList splits at commas, and drops what is blank.
func splitList(text string) (parts []string) {
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
