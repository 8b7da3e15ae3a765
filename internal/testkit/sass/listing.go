package sass

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An instruction is a line of a listing, such as "@!P0 LDG.E.128 R4, desc[UR4][R2.64]".
type instruction struct {
	address   int
	guarded   bool     // by a predicate, as @!P0
	opcode    string   // LDG
	modifiers []string // E and 128
	operands  string
}

var (
	kernelLine      = regexp.MustCompile(`Function : (\S+)`)
	instructionLine = regexp.MustCompile(`^\s*/\*([0-9a-f]+)\*/\s+(@\S+\s+)?([\w.]+)\s*(.*?)\s*;`)
	lastAddress     = regexp.MustCompile(`0x([0-9a-f]+)$`)
)

// parseListing reads the output of cuobjdump --dump-sass.
func parseListing(listing string) (map[string]*Kernel, error) {
	code := map[string][]instruction{}
	var name string
	for line := range strings.Lines(listing) {
		if header := kernelLine.FindStringSubmatch(line); header != nil {
			name = header[1]
		}
		if fields := instructionLine.FindStringSubmatch(line); fields != nil {
			parts := strings.Split(fields[3], ".")
			code[name] = append(code[name], instruction{number(fields[1], 16), fields[2] != "", parts[0], parts[1:], fields[4]})
		}
	}
	kernels := map[string]*Kernel{}
	for name, instructions := range code {
		kernel, err := newKernel(instructions)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		kernels[name] = kernel
	}
	return kernels, nil
}

func (in instruction) has(modifier string) bool { return slices.Contains(in.modifiers, modifier) }

// target returns the address that a branch goes to.
func (in instruction) target() (address int, ok bool) {
	operand := lastAddress.FindStringSubmatch(in.operands)
	if in.opcode != "BRA" || operand == nil {
		return 0, false
	}
	return number(operand[1], 16), true
}

// fallsThrough reports whether the next instruction can follow this one.
func (in instruction) fallsThrough() bool {
	switch in.opcode {
	case "BRA":
		// A condition may also be an operand, or that the warp has diverged.
		return in.guarded || strings.Contains(in.operands, ",") || in.has("DIV") || in.has("CONV")
	case "EXIT", "RET", "BRX":
		return in.guarded
	}
	return true
}

func (in instruction) isMMA() bool { return in.opcode == "HMMA" || in.opcode == "HGMMA" }

// isWideCopy reports whether this is a cp.async of 16 bytes.
func (in instruction) isWideCopy() bool { return in.opcode == "LDGSTS" && in.has("128") }

// Generic loads and stores count as global: where ptxas can tell that an address is
// in shared or local memory, it uses other opcodes.
func (in instruction) loads() bool {
	return in.opcode == "LDG" || in.opcode == "LD" || in.opcode == "LDGSTS"
}

func (in instruction) stores() bool { return in.opcode == "STG" || in.opcode == "ST" }

var widths = map[string]int{"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16, "256": 32}

// width returns the bytes that a load or store moves for each thread.
func (in instruction) width() int {
	for _, modifier := range in.modifiers {
		if bytes, ok := widths[modifier]; ok {
			return bytes
		}
	}
	return 4
}
