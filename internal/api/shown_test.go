package main

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"
)

func TestOnlyCodeInUserDocsShowsAName(t *testing.T) {
	module := fstest.MapFS{}
	for file, text := range map[string]string{
		"README.md":               "Prose `a.Span`\n\n    Indented\n",
		"docs/page.md":            "```\nFenced\n```\nProse",
		"CONTRIBUTING.md":         "`Contributing`",
		"examples/x/main.go":      `Program("String") // Comment`,
		"examples/x/main_test.go": "Test",
		"engine/example_test.go":  "Example",
		"engine/graph.go":         "Source",
	} {
		module[file] = &fstest.MapFile{Data: []byte(text)}
	}
	shown, err := shownNames(module)
	want := []string{"Example", "Fenced", "Indented", "Program", "Span", "a"}
	if got := slices.Sorted(maps.Keys(shown)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
