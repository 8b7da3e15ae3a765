package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/origo/origo/internal/fault"
)

// suggestion guesses what was meant, if an error is about an unknown model or setting. Otherwise it is "".
func suggestion(err error) string {
	unknown, ok := errors.AsType[fault.Unknown](err)
	if !ok {
		return ""
	}
	known := slices.Clone(unknown.Known)
	switch unknown.Kind {
	case fault.ModelName:
		known = append(known, auto)
	case fault.SettingName:
		for _, setting := range dataSettings {
			known = append(known, setting.Key)
		}
	}
	// origo models auto is refused too.
	if slices.Contains(known, unknown.Name) {
		return ""
	}
	slices.Sort(known)
	known = slices.Compact(known)
	word := strings.ToLower(unknown.Name)
	guesses := completions(word, known)
	if len(guesses) == 0 {
		guesses = nearest(word, known)
	}
	if len(guesses) == 0 {
		return ""
	}
	return "did you mean " + strings.Join(guesses, " or ") + "?"
}

// completions lists the names that start with a word of three letters or more, as resnet18 does with resnet.
func completions(word string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(word) < 3 || !strings.HasPrefix(name, word) })
}

// nearest lists the names that the fewest edits make of a word. It allows
// two, which swap a pair of letters, but never so many as to replace most of the word.
func nearest(word string, names []string) (best []string) {
	fewest := min(2, len(word)/2)
	for _, name := range names {
		edits := levenshtein.ComputeDistance(word, name)
		if edits < fewest {
			fewest = edits
			best = nil
		}
		if edits == fewest {
			best = append(best, name)
		}
	}
	return best
}
