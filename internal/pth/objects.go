package pth

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// An object is any Python value, as the unpickler gives it.
type object = any

// unpickle reads one pickle, and adds the storages that it names to a table.
func unpickle(r *bufio.Reader, storages map[string]*storage) (root object, err error) {
	screened, err := screen(r)
	if err != nil {
		return nil, err
	}
	// The unpickler panics at some mistakes, and this package's functions at arguments of the wrong type.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %.200v", errMalformed, cause)
		}
	}()
	u := pickle.NewUnpickler(bytes.NewReader(screened))
	u.FindClass = findGlobal
	u.PersistentLoad = func(id object) (object, error) { return findStorage(*id.(*types.Tuple), storages) }
	root, err = u.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %.200v", errMalformed, err.Error())
	}
	return root, nil
}

// A function stands in for one of Python's.
type function func(args ...object) (object, error)

func (f function) Call(args ...object) (object, error) { return f(args...) }

// opaque stands in for every other class and function, and for all that they would make.
type opaque struct{}

func (opaque) Call(...object) (object, error)  { return opaque{}, nil }
func (opaque) PyNew(...object) (object, error) { return opaque{}, nil }
func (opaque) Set(_, _ object)                 {}
func (opaque) Append(object)                   {}

func findGlobal(module, name string) (object, error) {
	module = strings.TrimPrefix(module, globalMark)
	switch module + "." + name {
	case "collections.OrderedDict":
		return function(func(args ...object) (object, error) { return &orderedDict{args: args}, nil }), nil
	case "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2":
		return function(newView), nil
	case "torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state", "torch.nn.parameter.Parameter":
		return function(func(args ...object) (object, error) { return args[0], nil }), nil
	}
	if t, ok := elementTypes[name]; ok && (module == "torch" || module == "torch.cuda") {
		return t, nil
	}
	return opaque{}, nil
}

// An orderedDict has its items set one by one, or from Python 2 as an argument that lists pairs.
type orderedDict struct {
	types.Dict
	args []object
}

// itemsOf gives the items of a dict whose keys are strings, and nil for any other object.
func itemsOf(o object) map[string]object {
	items := map[string]object{}
	add := func(key, value object) {
		if name, ok := key.(string); ok {
			items[name] = value
		}
	}
	switch d := o.(type) {
	case *types.Dict:
		for _, entry := range *d {
			add(entry.Key, entry.Value)
		}
	case *types.OrderedDict:
		for key, entry := range d.Map {
			add(key, entry.Value)
		}
	case *orderedDict:
		if len(d.args) > 0 {
			for _, item := range elementsOf(d.args[0]) {
				if pair := elementsOf(item); len(pair) == 2 {
					add(pair[0], pair[1])
				}
			}
		}
		maps.Copy(items, itemsOf(&d.Dict))
	default:
		return nil
	}
	return items
}

func elementsOf(o object) []object {
	switch sequence := o.(type) {
	case *types.List:
		return *sequence
	case *types.Tuple:
		return *sequence
	}
	return nil
}

// wrapperKeys are those under which training scripts put a state dict into a checkpoint.
var wrapperKeys = []string{"state_dict", "model_state_dict", "model", "net", "module"}

// maxWrappers also ends the search in a dict that holds itself.
const maxWrappers = 3

// stateDict finds the tensors, and passes over anything else that is among them.
func stateDict(root object) (map[string]*view, error) {
	items := itemsOf(root)
	if items == nil {
		return nil, errors.New("it holds no dict, but perhaps a whole module or TorchScript, which would take its code: save model.state_dict(), or export it to ONNX")
	}
	for range maxWrappers {
		i := slices.IndexFunc(wrapperKeys, func(key string) bool { return itemsOf(items[key]) != nil })
		if i >= 0 {
			items = itemsOf(items[wrapperKeys[i]])
		}
	}
	views := map[string]*view{}
	for name, item := range items {
		if v, ok := item.(*view); ok {
			views[name] = v
		}
	}
	if len(views) == 0 {
		keys := slices.Sorted(maps.Keys(items))
		return nil, fmt.Errorf("it has the keys %.40q, and no tensors there or under one of %q: save model.state_dict() alone", keys[:min(len(keys), 10)], wrapperKeys)
	}
	return views, nil
}
