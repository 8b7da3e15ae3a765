package npy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// readTargets checks that the targets go with so many items.
func (p Pair) readTargets(items int) (Array, error) {
	targets, err := Read(*p.Targets)
	switch {
	case err != nil:
	case targets.Shape[0] != items:
		err = fault.Inputf("%s: holds %d targets, but %s holds %d items", targets.Name, targets.Shape[0], p.Inputs.Name, items)
	case len(targets.Shape) > 2:
		err = fault.Inputf("%s: shape %v is not that of targets, [N] or [N K]", targets.Name, targets.Shape)
	case !targets.IsString():
		_, err = targets.Scaled(nil)
	}
	return targets, err
}

// Keys are equal for the items that are copies of one another.
func (p Pair) Keys(inputs Array) ([]uint64, error) {
	items := inputs.Shape[0]
	keys := codec.RowKeys(inputs.Elements, items)
	if p.Targets == nil {
		return keys, nil
	}
	targets, err := p.readTargets(items)
	if err != nil {
		return nil, err
	}
	return codec.CopyKeys(keys, codec.RowKeys(targets.Elements, items)), nil
}

// FitTargets settles whether any targets are classes, and which, and gives them to a set.
func (p Pair) FitTargets(set *codec.Set, held []bool, opts codec.Options) error {
	if p.Targets == nil {
		return nil
	}
	targets, err := p.readTargets(set.Len())
	if err != nil {
		return err
	}
	set.Classes, err = fitClasses(targets, set.Kind, held, opts)
	if err != nil {
		return err
	}
	set.ExactClasses = true
	if set.Classes == nil {
		set.Target = Key(*p.Targets)
		set.TargetScales = fitScales(targets, held)
	}
	if err := encodeTargets(set, targets); err != nil {
		return err
	}
	return set.CheckClasses(targets.Name)
}

// ApplyTargets gives a set any targets, as its schema says.
func (p Pair) ApplyTargets(set *codec.Set) error {
	if p.Targets == nil {
		return nil
	}
	targets, err := p.readTargets(set.Len())
	if err != nil {
		return err
	}
	return encodeTargets(set, targets)
}

func encodeTargets(s *codec.Set, targets Array) error {
	switch {
	case len(s.Classes) > 0:
		labels := labelsOf(targets)
		if labels == nil {
			return fault.Inputf("%s: shape %v holds neither a class for each item nor one-hot rows", targets.Name, targets.Shape)
		}
		return numberLabels(s, targets, labels)
	case s.Target == "": // the model learnt without targets
		return nil
	case targets.IsString():
		return fault.Inputf("%s: holds strings, so the targets cannot be numbers", targets.Name)
	}
	width := targets.Len() / s.Len()
	if len(s.TargetScales) > 1 && len(s.TargetScales) != width {
		return fault.Inputf("%s: holds %d targets for each item, but the model predicts %d", targets.Name, width, len(s.TargetScales))
	}
	numbers, err := targets.Scaled(s.TargetScales)
	if err != nil {
		return err
	}
	s.Targets = codec.Dense(numbers, s.Len(), []int{width})
	return nil
}

// labelsOf names the class of each item. It returns nil for rows that are not one-hot.
func labelsOf(targets Array) (labels []string) {
	width := targets.Len() / targets.Shape[0]
	if width == 1 {
		for i := range targets.Len() {
			labels = append(labels, cells.ClassName(targets.Text(i)))
		}
		return labels
	}
	if targets.IsString() {
		return nil
	}
	numbers, _ := targets.Scaled(nil) // which readTargets has tried
	for row := range slices.Chunk(numbers, width) {
		hot := slices.Index(row, 1)
		isSet := func(x float32) bool { return x != 0 }
		if hot < 0 || slices.ContainsFunc(row[:hot], isSet) || slices.ContainsFunc(row[hot+1:], isSet) {
			return nil
		}
		labels = append(labels, strconv.Itoa(hot))
	}
	return labels
}

// fitScales goes by the items that are not held out.
func fitScales(targets Array, held []bool) codec.TargetScales {
	if targets.IsString() { // which encodeTargets refuses
		return nil
	}
	moments := make([]cells.Moments, targets.Len()/len(held))
	for i := range targets.Len() {
		if !held[i/len(moments)] {
			moments[i%len(moments)].Add(targets.Number(i))
		}
	}
	return codec.FitTargetScales(moments...)
}

// fitClasses returns none if the targets are numbers.
func fitClasses(targets Array, kind codec.Kind, held []bool, opts codec.Options) ([]string, error) {
	labels := labelsOf(targets)
	all := map[string]bool{}
	trained := map[string]bool{}
	for i, label := range labels {
		all[label] = true
		if !held[i] {
			trained[label] = true
		}
	}
	classes := slices.Collect(maps.Keys(all))
	cells.SortValues(classes)
	numbered := countNumbered(targets, kind, classes)
	suggestsClasses := cells.SuggestClasses(slices.Collect(maps.Keys(trained)), len(held)-codec.CountTrue(held))
	areClasses := labels != nil && (numbered > 0 || targets.IsString() || suggestsClasses)
	switch {
	case opts.TargetAs == codec.AsNumber || opts.TargetAs == "" && !areClasses:
		opts.Logf("%s: the targets, numbers; %s changes that", targets.Name, opts.OptionSet("TargetAs", codec.AsClasses))
		return nil, nil
	case max(numbered, len(classes)) > cells.MaxDistinct:
		return nil, fault.Inputf("%s: has more than the limit of %d classes", targets.Name, cells.MaxDistinct)
	case numbered > 0:
		classes = make([]string, numbered)
		for class := range classes {
			classes[class] = strconv.Itoa(class)
		}
	}
	opts.Logf("%s: the targets, %s; %s changes that",
		targets.Name, notice.Values("classes", classes, nil), opts.OptionSet("TargetAs", codec.AsNumber))
	return classes, nil
}

// countNumbered is how many classes there are if they count from 0, as those of one-hot
// rows do, and the integers that label images. Otherwise it is 0.
func countNumbered(targets Array, kind codec.Kind, sorted []string) int {
	width := targets.Len() / targets.Shape[0]
	if width > 1 {
		return width
	}
	if kind != codec.Images || targets.kind == 'f' || targets.IsString() || !cells.IsNumeral(sorted[0]) {
		return 0
	}
	last, err := strconv.Atoi(sorted[len(sorted)-1])
	if err != nil || last >= cells.MaxDistinct {
		return 0
	}
	return last + 1
}

// numberLabels matches classes by name, or by number where only the model names them.
func numberLabels(s *codec.Set, targets Array, labels []string) error {
	numbers := make(map[string]int32, len(s.Classes))
	isNamed := !slices.ContainsFunc(s.Classes, cells.IsNumber)
	for i, class := range s.Classes {
		numbers[class] = int32(i)
		if isNamed && s.Kind == codec.Images {
			numbers[strconv.Itoa(i)] = int32(i)
		}
	}
	classes := make([]int32, len(labels))
	for i, label := range labels {
		class, ok := numbers[label]
		if !ok && !s.ExactClasses && targets.Len() == len(labels) {
			class, ok = numbers[cells.ClassName(targets.roughText(i))]
		}
		if !ok {
			return fault.Inputf("%s: item %d: %w", targets.Name, i, cells.UnknownClass(label, s.Classes))
		}
		classes[i] = class
	}
	s.Targets = codec.Dense(classes, len(classes), nil)
	return nil
}
