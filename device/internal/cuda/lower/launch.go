package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/device/internal/cuda/codegen"
)

// Kernel names an entry point in a PTX module.
type Kernel struct{ Module, Name string }

// Launch is one run of a kernel.
type Launch struct {
	Kernel
	Grid        [3]int
	Threads     int
	SharedBytes int
	Arguments   []Argument

	// TensorMaps are passed by value, before the Arguments.
	TensorMaps []TensorMap

	// Generated is the PTX of a kernel that is in no Module.
	Generated string
	// Epilogue, if there is one, completes a hand-written kernel.
	Epilogue *codegen.Epilogue
}

// Link gives the PTX that the driver is to compile, and all the arguments of its one
// kernel. source looks up the text of a Module.
func (l Launch) Link(source func(module string) (string, error)) (string, []Argument, error) {
	if l.Generated != "" {
		return l.Generated, l.Arguments, nil
	}
	module, err := source(l.Module)
	if err != nil {
		return "", nil, err
	}
	ptx, err := l.extractFrom(module)
	if err != nil || l.Epilogue == nil {
		return ptx, l.Arguments, err
	}
	code, err := l.Epilogue.Splice(ptx)
	return code.PTX, slices.Concat(l.Arguments, words(code.Arguments)), err
}

// extractFrom drops the other kernels of a module, which the driver would compile too.
// nvcc puts all that they share before the first, and indents no kernel's last brace.
func (k Kernel) extractFrom(module string) (string, error) {
	const entry, end = "\n.visible .entry ", "\n\n}\n"
	header, _, _ := strings.Cut(module, entry)
	_, rest, found := strings.Cut(module, entry+k.Name+"(")
	body, _, ends := strings.Cut(rest, end)
	if !found || !ends {
		return "", fmt.Errorf("%s has no kernel %s", k.Module, k.Name)
	}
	return header + entry + k.Name + "(" + body + end, nil
}
