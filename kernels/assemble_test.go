package kernels_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/origo/origo/internal/testkit/sass"
)

// A build is a PTX file, assembled for an architecture by one release of ptxas.
type build struct {
	file      string
	assembler sass.Assembler
	arch      string
}

// modules holds a function for each build, so that tests share the work of assembling it.
var modules sync.Map

func (b build) assemble(t *testing.T) *sass.Module {
	t.Helper()
	once, _ := modules.LoadOrStore(b, sync.OnceValues(func() (*sass.Module, error) {
		ptx, err := os.ReadFile(b.file)
		if err != nil {
			return nil, err
		}
		return b.assembler.Assemble(string(ptx), b.arch)
	}))
	module, err := once.(func() (*sass.Module, error))()
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// arithmetic returns the part of a PTX file's name that says how it multiplies, such as bf16.
func arithmetic(file string) string {
	return filepath.Ext(strings.TrimSuffix(file, ".ptx"))[1:]
}

// onH100 returns the build whose instructions are counted.
func onH100(t *testing.T, file string) build {
	if arithmetic(file) == "wgmma" {
		return build{file, sass.Newest(t), "sm_90a"}
	}
	return build{file, sass.Newest(t), "sm_90"}
}

// builds returns the ways in which a file must assemble. Each generation of card is
// built by the oldest ptxas that knows it, since that is the likeliest to refuse the PTX
// or to spill, and the H100 by the newest too. sm_86, sm_89 and sm_100 are left out: they
// give a thread as many registers as sm_80 and sm_120 do, and take the same PTX.
func builds(t *testing.T, file string) []build {
	h100 := onH100(t, file)
	all := []build{h100, {file, sass.Oldest(t), h100.arch}}
	if arithmetic(file) != "wgmma" {
		all = append(all, build{file, sass.Oldest(t), "sm_80"}, build{file, sass.Newest(t), "sm_120"})
	}
	if arithmetic(file) == "plain" {
		all = append(all, build{file, sass.Oldest(t), "sm_75"})
	}
	return all
}

func glob(t *testing.T, patterns ...string) []string {
	t.Helper()
	var all []string
	for _, pattern := range patterns {
		files, err := filepath.Glob(pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("no file matches %s (%v)", pattern, err)
		}
		all = append(all, files...)
	}
	return all
}

// The driver tests' kernels are included, since they too are loaded on real cards.
func TestAssemblesWithoutSpills(t *testing.T) {
	for _, file := range glob(t, "ptx/*.ptx", "../device/internal/cuda/testdata/*.ptx") {
		for _, b := range builds(t, file) {
			t.Run(filepath.Base(file)+"/"+b.assembler.Release+"/"+b.arch, func(t *testing.T) {
				t.Parallel()
				if err := b.assemble(t).Check(); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
