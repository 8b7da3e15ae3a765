// Package sass assembles PTX with NVIDIA's ptxas and reads the machine code, so that
// tests can hold a kernel's registers, spills and instruction counts without a GPU.
//
// The tests that use it skip unless scripts/cuda-sass has told them where ptxas is:
//
//	scripts/cuda-sass go test -v ./kernels
package sass

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// An Assembler is one release of ptxas.
type Assembler struct {
	Release string // such as "12.9"
	toolkit string
}

// Newest returns the assembler of the toolkit that builds the kernels. It skips the
// test if there is none.
func Newest(t testing.TB) Assembler { return find(t, "12.9", newestVariable) }

// Oldest returns the assembler that is built into the oldest supported driver. It
// skips the test if there is none.
func Oldest(t testing.TB) Assembler { return find(t, "12.0", oldestVariable) }

const (
	newestVariable = "ORIGO_CUDA_TOOLKIT"
	oldestVariable = "ORIGO_CUDA_OLDEST_TOOLKIT"
)

func find(t testing.TB, release, variable string) Assembler {
	t.Helper()
	toolkit := os.Getenv(variable)
	if toolkit == "" {
		t.Skipf("needs ptxas %s in $%s: run it under scripts/cuda-sass", release, variable)
	}
	return Assembler{release, toolkit}
}

// A Module is PTX assembled for one architecture.
type Module struct {
	// Resources has an entry for each kernel, and for each function that is not inlined.
	Resources map[string]Resources
	// Remarks are ptxas's warnings and advice, such as that it had to serialise wgmmas.
	Remarks []string
	cubin   []byte
}

// Resources are what each thread of a kernel takes.
type Resources struct {
	Registers  int
	SpillBytes int // stored because the registers ran out
	LocalBytes int // the stack frame, which holds spills and arrays indexed at run time
}

// Assemble assembles the text of a PTX module for an architecture such as "sm_90".
func (a Assembler) Assemble(ptx, arch string) (*Module, error) {
	dir, err := os.MkdirTemp("", "sass")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source := filepath.Join(dir, "module.ptx")
	cubin := filepath.Join(dir, "module.cubin")
	if err := os.WriteFile(source, []byte(ptx), 0o600); err != nil {
		return nil, err
	}
	log, err := run(a.toolkit, "ptxas", "--verbose", "--gpu-name", arch, "--output-file", cubin, source)
	if err != nil {
		return nil, err
	}
	module := parseLog(log)
	module.cubin, err = os.ReadFile(cubin)
	return module, err
}

// Check returns an error if a kernel uses local memory, or ptxas made a remark.
func (m *Module) Check() error {
	var faults []error
	for name, r := range m.Resources {
		if r.SpillBytes > 0 || r.LocalBytes > 0 {
			faults = append(faults, fmt.Errorf("%s spills %d bytes, and has %d bytes of local memory", name, r.SpillBytes, r.LocalBytes))
		}
	}
	for _, remark := range m.Remarks {
		faults = append(faults, errors.New(remark))
	}
	return errors.Join(faults...)
}

// Disassemble returns the machine code of each kernel, by name.
func (m *Module) Disassemble() (map[string]*Kernel, error) {
	file, err := os.CreateTemp("", "*.cubin")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(m.cubin)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	// The newest cuobjdump reads what any older ptxas wrote.
	listing, err := run(os.Getenv(newestVariable), "cuobjdump", "--dump-sass", file.Name())
	if err != nil {
		return nil, err
	}
	return parseListing(listing)
}

// run returns all that a program of a toolkit prints.
func run(toolkit, program string, args ...string) (string, error) {
	bin := filepath.Join(toolkit, "bin")
	command := exec.Command(filepath.Join(bin, program), args...)
	// cuobjdump looks for nvdisasm on the path.
	command.Env = append(os.Environ(), "PATH="+bin)
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command.Path, err, output)
	}
	return string(output), nil
}

var (
	functionLine  = regexp.MustCompile(`Function properties for (\S+)`)
	frameLine     = regexp.MustCompile(`(\d+) bytes stack frame, (\d+) bytes spill stores`)
	registersLine = regexp.MustCompile(`Used (\d+) registers`)
	progressLine  = regexp.MustCompile(`bytes gmem|Compiling entry function|Compile time`)
)

// parseLog reads the output of ptxas --verbose.
func parseLog(log string) *Module {
	module := &Module{Resources: map[string]Resources{}}
	var name string
	for line := range strings.Lines(log) {
		function := functionLine.FindStringSubmatch(line)
		frame := frameLine.FindStringSubmatch(line)
		registers := registersLine.FindStringSubmatch(line)
		switch {
		case function != nil:
			name = function[1]
		case frame != nil:
			module.Resources[name] = Resources{LocalBytes: number(frame[1], 10), SpillBytes: number(frame[2], 10)}
		case registers != nil:
			resources := module.Resources[name]
			resources.Registers = number(registers[1], 10)
			module.Resources[name] = resources
		case !progressLine.MatchString(line):
			module.Remarks = append(module.Remarks, strings.TrimSpace(line))
		}
	}
	return module
}

// number converts digits that a pattern has matched.
func number(digits string, base int) int {
	n, _ := strconv.ParseInt(digits, base, 0)
	return int(n)
}
