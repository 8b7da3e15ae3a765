package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/modelfile"
)

// A recipe is what a resumed run must share with the one that it continues, under
// the words that a refusal uses.
type recipe map[string]string

const (
	trainingData   = "the training data"
	validationData = "the validation data"
	testData       = "the test data"
)

func checksumOf(role string) string { return "the checksum of " + role }

func phaseKey(index int) string { return fmt.Sprintf("phase %d", index+1) }

// key is where a recipe has one of a phase's settings.
func (p *Phase) key(setting string) string { return "the " + setting + " of " + p.Name }

func (t *trainer) recipe(ctx context.Context, start string) (recipe, error) {
	r := recipe{"the model": t.model.Name, "the seed": fmt.Sprint(t.opts.Seed), "the starting weights": start}
	for key, value := range t.model.Settings {
		r["the setting "+key] = value
	}
	if weights := t.net.header.ClassWeights; weights != nil {
		r["the class weights"] = fmt.Sprint(weights)
	}
	for i, p := range t.model.Phases {
		r[phaseKey(i)] = p.Name
		r[p.key("optimizer")] = p.Optimizer.Method
		r[p.key("order")] = string(p.Order)
		r[p.key("monitor")] = p.Monitor
		for name, v := range p.numbers() {
			if v != 0 || !slices.Contains(laterNumbers, name) {
				r[p.key(name)] = fmt.Sprint(v)
			}
		}
		if len(p.Optimizer.Groups) > 0 {
			groups, err := json.Marshal(p.Optimizer.Groups)
			if err != nil {
				return nil, err
			}
			r[p.key(parameterGroups)] = string(groups)
		}
	}
	for role, set := range map[string]*data.Set{trainingData: t.set, validationData: t.opts.Validation, testData: t.opts.Test} {
		if err := r.addData(ctx, role, set); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r recipe) addData(ctx context.Context, role string, set *data.Set) error {
	if set == nil {
		r[role] = "none"
		return nil
	}
	items, err := datasetOf(set)
	if err != nil {
		return err
	}
	sum, err := items.checksum(ctx)
	if err != nil {
		return err
	}
	r[role] = fmt.Sprintf("%d of %v", items.count, items.inputs())
	r[checksumOf(role)] = fmt.Sprintf("%08x", sum)
	return nil
}

// items is the size of the training set, or 0 if the recipe is damaged.
func (r recipe) items() int {
	count, _, _ := strings.Cut(r[trainingData], " ")
	n, _ := strconv.Atoi(count)
	return n
}

// difference is the first key on which two recipes differ, or "".
func difference(a, b recipe) string {
	keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(keys)
	// These come first, since each would explain other differences.
	for _, key := range append([]string{"the model", "the seed", trainingData, validationData, testData}, keys...) {
		if a[key] != b[key] && a[key] != modelfile.Unrecorded {
			return key
		}
	}
	return ""
}

const (
	nesterovMomentum = "Nesterov momentum"
	accumulation     = "accumulation"
	parameterGroups  = "parameter groups"
)

// laterNumbers are left out of a recipe when they are 0, so that checkpoints from before them match.
var laterNumbers = []string{"beta1", "beta2", "epsilon", accumulation}

func (p *Phase) counts() map[string]*int {
	return map[string]*int{
		"epochs": &p.Epochs, "steps": &p.Steps, "batch": &p.Batch, accumulation: &p.Accumulate, "patience": &p.Patience, "items": &p.Items,
	}
}

// numbers are all of a phase's settings that are numbers, by name.
func (p Phase) numbers() map[string]float64 {
	numbers := map[string]float64{nesterovMomentum: 0}
	for name, count := range p.counts() {
		numbers[name] = float64(*count)
	}
	for name, rate := range p.Optimizer.rates() {
		numbers[name] = *rate
	}
	if p.Optimizer.Nesterov {
		numbers[nesterovMomentum] = p.Optimizer.Momentum
	}
	return numbers
}

// restore gives a phase the settings that the recipe has for it. One that is damaged
// becomes 0, and the run is then refused, as the recipes differ.
func (r recipe) restore(p *Phase) {
	number := func(name string) float64 {
		v, _ := strconv.ParseFloat(r[p.key(name)], 64)
		return v
	}
	for name, count := range p.counts() {
		*count = int(number(name))
	}
	for name, rate := range p.Optimizer.rates() {
		*rate = number(name)
	}
	p.Optimizer.Nesterov = number(nesterovMomentum) != 0
	p.Optimizer.Method = r[p.key("optimizer")]
	p.Monitor = r[p.key("monitor")]
	p.Order = Order(r[p.key("order")])
	p.Optimizer.Groups = restoredGroups(r[p.key(parameterGroups)], p.Optimizer.Groups)
}

// restoredGroups takes the schedules, which are functions, from today's groups.
func restoredGroups(text string, today []Group) []Group {
	var groups []Group
	if json.Unmarshal([]byte(text), &groups) != nil {
		return nil
	}
	for i := range min(len(groups), len(today)) {
		if own := groups[i].Optimizer; own != nil && today[i].Optimizer != nil {
			own.RateSchedule = today[i].Optimizer.RateSchedule
			own.MomentumSchedule = today[i].Optimizer.MomentumSchedule
		}
	}
	return groups
}
