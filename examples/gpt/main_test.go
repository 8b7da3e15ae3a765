package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/models/kit/language"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestItLearnsALineAndContinuesItWhenLoaded(t *testing.T) {
	// What follows "the " depends on the words before it.
	const line = "the cat saw the dog, and the hen ran.\n"
	path := filepath.Join(t.TempDir(), "text.txt")
	check(t, os.WriteFile(path, []byte(strings.Repeat(line, 200)), 0o666))
	cpu, err := device.Open("cpu", device.Options{})
	check(t, err)
	defer func() { check(t, cpu.Close()) }()

	dir := t.TempDir()
	loss, err := train(t.Context(), cpu, path, dir, 100)
	check(t, err)
	if !(loss < 0.15) {
		t.Errorf("the test loss is %v", loss)
	}
	want := strings.Repeat(line, 3)
	got, err := sample(cpu, dir, language.Options{Prompt: want[:7], Count: len(want) - 7})
	check(t, err)
	if got != want[7:] {
		t.Errorf("it continues %q with %q", want[:7], got)
	}
}
