package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// maxListedClasses keeps the summary to a few lines.
const maxListedClasses = 20

// noteClasses lists the classes of a job's data, with their items in all of its parts.
func (j job) noteClasses(s *shell) {
	classes := j.train.Classes
	if len(classes) == 0 || j.train.Kind == data.Text || j.train.Kind == data.Pairs || j.train.Targets == nil {
		return
	}
	counts := make([]int, len(classes))
	for _, set := range []*data.Set{j.train, j.opts.Validation, j.opts.Test} {
		ofSet := engine.ClassCounts(set)
		for class, count := range ofSet[:min(len(ofSet), len(counts))] {
			counts[class] += count
		}
	}
	var parts []string
	for class, name := range classes[:min(len(classes), maxListedClasses)] {
		parts = append(parts, fmt.Sprintf("%q %d", name, counts[class]))
	}
	if rest := counts[len(parts):]; len(rest) > 0 {
		parts = append(parts, fmt.Sprintf("and %d more, of %d to %d items", len(rest), slices.Min(rest), slices.Max(rest)))
	}
	s.notef("%d classes: %s", len(classes), strings.Join(parts, ", "))
}
