package main

import (
	"slices"
	"strings"
	"testing"
)

func TestAShellIsGivenCommandsFlagsAndModels(t *testing.T) {
	for line, want := range map[string]string{
		"origo ins": "inspect", "origo train aut": "auto autoencoder", "origo models aut": "autoencoder",
		"origo train mlp --ep": "--epochs", "origo completion ": "bash fish zsh",
		"origo predict run ": "", // which leaves the shell to offer files
	} {
		t.Setenv("COMP_LINE", line)
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(origo(t, ""))), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
