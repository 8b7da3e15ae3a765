package main

import (
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
)

// routine gathers one function's lines. Vector registers are chosen at the end.
type routine struct {
	name       string
	parameters []string
	lines      []line
	// constants are loaded once, by the prologue.
	constants        map[uint32]*vector
	prologue         []line
	integers, labels int
	kept             int
}

type line struct {
	vectors []*vector
	text    func() string
}

// integer is a general register.
type integer string

// vector is a vector register. Unless it is kept, it is free again after the last
// line that names it, so its value must not be needed round a loop.
type vector struct {
	number         int
	kept, assigned bool
}

// define writes a routine, and returns its name. Each parameter must take an 8-byte slot.
func define(name, signature string, body func(r *routine)) string {
	r := &routine{name: name, constants: map[uint32]*vector{}}
	for _, match := range regexp.MustCompile(`[(,] ?(\w+)`).FindAllStringSubmatch(signature, -1) {
		r.parameters = append(r.parameters, match[1])
	}
	body(r)
	r.emit("RET")
	r.assignVectors()

	fmt.Fprintf(&declarations, "//go:noescape\nfunc %s%s\n\n", name, signature)
	fmt.Fprintf(&assembly, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, signature, 8*len(r.parameters))
	for _, l := range slices.Concat(r.prologue, r.lines) {
		text := l.text()
		if !strings.HasSuffix(text, ":") {
			text = "\t" + text
		}
		fmt.Fprintln(&assembly, text)
	}
	return name
}

// assignVectors gives out the low registers, since keep takes the high ones.
func (r *routine) assignVectors() {
	lastUse := map[*vector]int{}
	for i, l := range r.lines {
		for _, v := range l.vectors {
			lastUse[v] = i
		}
	}
	freeFrom := make([]int, max(0, 32-r.kept))
	for i, l := range r.lines {
		for _, v := range l.vectors {
			if v.kept || v.assigned {
				continue
			}
			v.number, v.assigned = slices.IndexFunc(freeFrom, func(from int) bool { return from <= i }), true
			if v.number < 0 {
				log.Fatalf("%s runs out of vector registers", r.name)
			}
			freeFrom[v.number] = lastUse[v] + 1
		}
	}
}

// keep takes a vector register for the whole routine.
func (r *routine) keep() *vector {
	r.kept++
	return &vector{number: 32 - r.kept, kept: true}
}

// integer takes a general register for the whole routine.
func (r *routine) integer() integer {
	// R18 is the platform's, R27 the assembler's, and those above are Go's.
	r.integers++
	if r.integers == 18 {
		r.integers++
	}
	if r.integers >= 27 {
		log.Fatalf("%s runs out of general registers", r.name)
	}
	return integer(fmt.Sprint("R", r.integers))
}

// emit adds a line that names no vector.
func (r *routine) emit(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	r.lines = append(r.lines, line{text: func() string { return text }})
}

func (r *routine) slot(parameter string) string {
	return fmt.Sprintf("%s+%d(FP)", parameter, 8*slices.Index(r.parameters, parameter))
}

// argument loads an integer or a pointer.
func (r *routine) argument(name string) integer {
	n := r.integer()
	r.emit("MOVD %s, %s", r.slot(name), n)
	return n
}

// strideArgument loads a count of floats as a count of bytes.
func (r *routine) strideArgument(name string) integer {
	n := r.argument(name)
	r.emit("LSL $2, %s", n)
	return n
}

func (r *routine) copyOf(from integer) integer {
	n := r.integer()
	r.emit("MOVD %s, %s", from, n)
	return n
}

func (r *routine) newLabel(role string) string {
	r.labels++
	return fmt.Sprint(role, r.labels)
}

// repeat emits body count times, which is at least once, and consumes count.
func (r *routine) repeat(count integer, body func()) {
	top := r.newLabel("loop")
	r.emit("%s:", top)
	body()
	r.emit("SUBS $1, %s", count)
	r.emit("BNE %s", top)
}

// sweep passes over a row of n floats, from and through pointers, which it leaves
// as they were. It takes unroll vectors at a time, then one, and then, since NEON
// has no masks, one float. body is given an address in each row.
func (r *routine) sweep(n integer, unroll int, pointers []integer, body func(at []address)) {
	left := r.copyOf(n)
	for _, floats := range slices.Compact([]int{unroll * lanes, lanes, 1}) {
		top := r.newLabel("sweep")
		done := r.newLabel("done")
		r.emit("CMP $%d, %s", floats, left)
		r.emit("BLT %s", done)
		r.emit("%s:", top)
		for offset := 0; offset < 4*floats; offset += vectorBytes {
			var at []address
			for _, p := range pointers {
				at = append(at, address{base: p, offset: offset, single: floats == 1})
			}
			body(at)
		}
		for _, p := range pointers {
			r.emit("ADD $%d, %s", 4*floats, p)
		}
		r.emit("SUB $%d, %s", floats, left)
		r.emit("CMP $%d, %s", floats, left)
		r.emit("BGE %s", top)
		r.emit("%s:", done)
	}
	for _, p := range pointers {
		r.emit("SUB %s<<2, %s", n, p)
	}
}
