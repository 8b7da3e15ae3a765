package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

func featuresOf(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p; "+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return lines(features(pkg))
}

func TestOnlyIncompatibleChangesLoseALine(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F() {}", "func F() {}; func G() {}", false},
		{"func F(a int, f func(b int)) {}", "func F(x int, g func(y int)) {}", false},
		{"func f() {}", "", false},
		{"type T struct{ A, b int }", "type T struct{ B, A int }; func (T) M() {}", false},
		{"type I interface{ m() }", "type I interface{ m(); N() }", false},
		{"type T struct{ A int }", "type T struct{ A int; b []int }", false},
		{"func F(int) {}", "func F(int, ...string) {}", false},

		{"func F(int, ...string) {}", "func F(int) {}", true},
		{"func F() {}", "func G() {}", true},
		{"func F(int) {}", "func F(int64) {}", true},
		{"func F([]int) {}", "func F(...int) {}", true},
		{"func F() {}", "func F() error { return nil }", true},
		{"const C = 1", "const C = 2", true},
		{"var V int", "var V string", true},
		{"type T int", "type T string", true},
		{"type T struct{ A int }", "type T struct{ a int }", true},
		{"type T struct{ A int }", "type T struct{ A uint }", true},
		{"type E int; type T struct{ E }", "type E int; type T struct{ E E }", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type T int; func (*T) M() {}", "type T int", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M() }", "type I interface{ M(int) }", true},
	} {
		if lost := missing(featuresOf(t, c.before), featuresOf(t, c.after)); (len(lost) > 0) != c.breaks {
			t.Errorf("from %q to %q, these are lost: %q", c.before, c.after, lost)
		}
	}
}
