package pth

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/safetensors"
)

// An elementType has safetensors' name.
type elementType struct {
	name string
	size int
}

var elementTypes = map[string]elementType{
	"DoubleStorage": {"F64", 8}, "FloatStorage": {"F32", 4}, "HalfStorage": {"F16", 2}, "BFloat16Storage": {"BF16", 2},
	"LongStorage": {"I64", 8}, "IntStorage": {"I32", 4}, "ShortStorage": {"I16", 2}, "CharStorage": {"I8", 1},
	"ByteStorage": {"U8", 1}, "BoolStorage": {"BOOL", 1},
}

// A storage is a flat array in the file, which several tensors may share.
type storage struct {
	elementType
	key    string
	length int
}

func (s *storage) bytes() int { return s.length * s.size }

// maxIndex bounds lengths, offsets and strides, so that no sum of their products overflows.
const maxIndex = ir.MaxElements

func isIndex(n int) bool { return n >= 0 && n <= maxIndex }

// findStorage reads the id ("storage", type, key, device, length). In the legacy format a sixth part may select a range.
func findStorage(id types.Tuple, storages map[string]*storage) (object, error) {
	if id[0] != "storage" {
		return opaque{}, nil
	}
	t, ok := id[1].(elementType)
	if !ok { // complex or quantized
		return opaque{}, nil
	}
	s := storage{t, id[2].(string), id[4].(int)}
	switch {
	case !isIndex(s.length):
		return nil, fmt.Errorf("a storage has %d elements, and the most is %d", s.length, maxIndex)
	case len(id) > 5 && id[5] != nil:
		return nil, errors.New("it has the storage views of PyTorch 0.4: load and save it again")
	case storages[s.key] == nil:
		storages[s.key] = &s
	}
	return storages[s.key], nil
}

// A view is a tensor: its element at some indices is the storage's at the offset plus their products with the strides.
type view struct {
	storage       *storage
	offset        int
	shape, stride []int
}

// maxAxes is beyond what any model has. The engine's own limit is checked later.
const maxAxes = 16

func newView(args ...object) (object, error) {
	s, ok := args[0].(*storage)
	shape, stride := elementsOf(args[2]), elementsOf(args[3])
	if !ok || len(shape) > maxAxes {
		return opaque{}, nil
	}
	v := &view{storage: s, offset: args[1].(int), shape: []int{}}
	for axis := range shape {
		v.shape = append(v.shape, shape[axis].(int))
		v.stride = append(v.stride, stride[axis].(int))
	}
	return v, nil
}

func (v *view) length() int { return ir.Shape(v.shape).Len() }

func (v *view) check() error {
	if err := safetensors.CheckShape(v.shape); err != nil || v.length() == 0 {
		return err
	}
	last := v.offset
	isInside := isIndex(last)
	for axis, stride := range v.stride {
		last += (v.shape[axis] - 1) * stride
		isInside = isInside && isIndex(stride) && isIndex(last)
	}
	if !isInside || last >= v.storage.length {
		return errors.New("it lies outside its storage")
	}
	return nil
}

// gather gives the elements in row-major order. It shares stored if they lie so already.
func (v *view) gather(stored []byte) []byte {
	size := v.storage.size
	if v.length() == 0 {
		return nil
	}
	if slices.Equal(v.stride, ir.Shape(v.shape).Strides()) {
		return stored[v.offset*size:][:v.length()*size]
	}
	elements := make([]byte, 0, v.length()*size)
	var visit func(axis, at int)
	visit = func(axis, at int) {
		if axis == len(v.shape) {
			elements = append(elements, stored[at*size:][:size]...)
			return
		}
		for i := range v.shape[axis] {
			visit(axis+1, at+i*v.stride[axis])
		}
	}
	visit(0, v.offset)
	return elements
}

// Compression, strides of 0 and overlapping views could make a small file fill the memory. So the
// storages and the tensors together may have so many times the file's bytes, and a little more.
const (
	maxExpansion = 4
	spareBytes   = 1 << 24
)

// identity is equal for the views of tied weights, which are then held once.
func (v *view) identity() string {
	return fmt.Sprintf("%q%v", v.storage.key, []object{v.offset, v.shape, v.stride})
}

// checkSizes refuses a file before any of its storages is read.
func checkSizes(views map[string]*view, fileBytes int64) error {
	left := maxExpansion*fileBytes + spareBytes
	seenStorages := map[*storage]bool{}
	seenViews := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		v := views[name]
		if err := v.check(); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		if !seenStorages[v.storage] {
			left -= int64(v.storage.bytes())
		}
		if !seenViews[v.identity()] {
			left -= int64(v.length() * v.storage.size)
		}
		seenStorages[v.storage] = true
		seenViews[v.identity()] = true
	}
	if left < 0 {
		return fmt.Errorf("its tensors and their storages claim more than %d times the file's size", maxExpansion)
	}
	return nil
}

// load reads only the storages that some views need, and so not an optimizer's.
func (c container) load(views map[string]*view, fileBytes int64) (map[string]safetensors.Tensor, error) {
	if err := checkSizes(views, fileBytes); err != nil {
		return nil, err
	}
	stored := map[*storage][]byte{}
	made := map[string]safetensors.Tensor{}
	tensors := map[string]safetensors.Tensor{}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		v := views[name]
		if stored[v.storage] == nil {
			contents, err := c.read(v.storage)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", name, err)
			}
			stored[v.storage] = contents
		}
		t, ok := made[v.identity()]
		if !ok {
			t = safetensors.Convert(v.storage.name, v.shape, v.gather(stored[v.storage]))
			made[v.identity()] = t
		}
		tensors[name] = t
	}
	return tensors, nil
}

func (c container) read(s *storage) ([]byte, error) {
	r, err := c.open(s)
	if err != nil {
		return nil, err
	}
	contents := make([]byte, s.bytes())
	if _, err := io.ReadFull(r, contents); err != nil {
		return nil, fmt.Errorf("its storage is cut short or damaged: %w", err)
	}
	// A zip record's checksum is compared at its end.
	if _, err := io.CopyN(io.Discard, r, 1); !errors.Is(err, io.EOF) {
		return nil, errors.New("its storage does not match its length or its checksum")
	}
	return contents, nil
}
