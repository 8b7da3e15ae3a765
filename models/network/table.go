package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// table reads a TOML table. The keys that it is asked for are the ones that it
// may have. Its first error is sticky, and comes back from finish.
type table struct {
	*node
	title    string
	known    []string
	missing  error
	err      error
	settings []string // all that was read, defaults included, as key=value
}

// newTable reads n, which may be nil for a table that the file leaves out.
func newTable(n *node, title string) *table {
	t := &table{node: cmp.Or(n, &node{kind: unstable.Table}), title: title}
	if t.kind != unstable.Table {
		t.err = n.errorf("%s must be a table, not %v", title, n)
		t.node = &node{}
	}
	return t
}

func (t *table) entry(key string) *node {
	t.known = append(t.known, key)
	return t.child(key)
}

// require notes that a key has no default.
func (t *table) require(key string) {
	if t.child(key) == nil {
		t.missing = cmp.Or(t.missing, t.errorf("%s needs the key %s", t.title, key))
	}
}

// check refuses the value of a key, if the table has one, unless ok.
func (t *table) check(key string, ok bool, wanted string) {
	if n := t.child(key); n != nil && !ok {
		t.err = cmp.Or(t.err, n.errorf("%s is %v, and must be %s", key, n, wanted))
	}
}

// finish reports an unknown key ahead of a missing one, which it often explains.
func (t *table) finish() error {
	for _, n := range t.children {
		if !slices.Contains(t.known, n.key) {
			return cmp.Or(t.err, n.errorf("%s has no key %q: use %s", t.title, n.key, strings.Join(t.known, ", ")))
		}
	}
	return cmp.Or(t.err, t.missing)
}

func (t *table) String() string { return strings.Join(t.settings, " ") }

// read gives the value of a key, or fallback if there is none or parse refuses it.
func read[T int | float64 | bool | string](t *table, key string, fallback T, wanted string, parse func(*node) (T, bool)) T {
	value := fallback
	n := t.entry(key)
	if n != nil {
		parsed, ok := parse(n)
		t.check(key, ok, wanted)
		if ok {
			value = parsed
		}
	}
	t.settings = append(t.settings, fmt.Sprintf("%s=%v", key, value))
	return value
}

// maxWhole keeps sums of a few whole numbers within 32 bits.
const maxWhole = 100_000_000

func (t *table) whole(key string, fallback, least int) int {
	return read(t, key, fallback, fmt.Sprintf("a whole number from %d to %d", least, maxWhole), func(n *node) (int, bool) {
		v, err := strconv.ParseInt(n.text, 0, 32)
		return int(v), n.kind == unstable.Integer && err == nil && int(v) >= least && v <= maxWhole
	})
}

// size is a positive whole number with no default.
func (t *table) size(key string) int {
	t.require(key)
	return t.whole(key, 1, 1)
}

// span is a range of numbers, and its name.
type span struct {
	low, high float64
	name      string
}

var (
	positive    = span{math.SmallestNonzeroFloat32, math.MaxFloat32, "a number above 0"}
	notNegative = span{0, math.MaxFloat32, "a number that is not negative"}
	fraction    = span{0, math.Nextafter(1, 0), "a number that is at least 0 and below 1"}
)

func (t *table) number(key string, fallback float64, within span) float64 {
	return read(t, key, fallback, within.name, func(n *node) (float64, bool) {
		v, err := strconv.ParseFloat(strings.ReplaceAll(n.text, "_", ""), 64)
		return v, (n.kind == unstable.Float || n.kind == unstable.Integer) && err == nil && v >= within.low && v <= within.high
	})
}

func (t *table) flag(key string) bool {
	return read(t, key, false, "true or false", func(n *node) (bool, bool) { return n.text == "true", n.kind == unstable.Bool })
}

func (t *table) word(key, fallback, wanted string, valid func(string) bool) string {
	return read(t, key, fallback, wanted, func(n *node) (string, bool) { return n.text, n.kind == unstable.String && valid(n.text) })
}

func (t *table) choice(key, fallback string, choices []string) string {
	return t.word(key, fallback, `one of "`+strings.Join(choices, `", "`)+`"`, func(s string) bool { return slices.Contains(choices, s) })
}
