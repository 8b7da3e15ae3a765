package records

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/npy"
	"github.com/origo/origo/internal/fault"
)

// holdsArrays takes a folder as the npz file that it could be packed into.
func holdsArrays(src files.Source) bool {
	return src.Form != files.SingleFile || npy.IsArray(src.File)
}

func arrayFiles(src files.Source) []files.File {
	if src.Form == files.SingleFile {
		return []files.File{src.File}
	}
	return src.Folder.Filter(func(f files.File) bool { return len(f.Dirs) == 0 && f.HasExtension(".npy") }).Files
}

// arrayNames are those that numpy.load gives, with any slashes, as in gpu_0/data_0.
func arrayNames(src files.Source) (names []string) {
	for _, f := range arrayFiles(src) {
		name := cmp.Or(f.Member, f.Base())
		names = append(names, strings.TrimSuffix(name, path.Ext(name)))
	}
	return names
}

// ReadArrays is data.ReadArrays.
func ReadArrays(src files.Source, fields []codec.Field) (codec.Fields, error) {
	return readArrays(src, fields, npy.ReadAnyShape)
}

func readArrays(src files.Source, fields []codec.Field, read func(files.File) (npy.Array, error)) (codec.Fields, error) {
	if !holdsArrays(src) {
		return nil, fault.Inputf("%s: is not an npz file; save the arrays %q with numpy.savez", src.Name, codec.FieldNames(fields))
	}
	names := arrayNames(src)
	// NumPy gives an array no name in an npy file, and calls it arr_0 if it was saved without one.
	isUnnamed := src.Form == files.SingleFile || slices.Equal(names, []string{"arr_0"})
	arrays := codec.Fields{}
	for _, f := range fields {
		index := slices.Index(names, f.Name)
		if isUnnamed && len(fields) == 1 {
			index = 0
		}
		if index < 0 {
			return nil, fault.Inputf("%s: has no array named %q, only %q; the model takes an npz file with %q", src.Name, f.Name, names, codec.FieldNames(fields))
		}
		array, err := read(arrayFiles(src)[index])
		if err != nil {
			return nil, err
		}
		shape := array.Shape
		if !array.HasItems() {
			array.Shape = []int{array.Len()}
		}
		arrays[f.Name], err = convert(array, f)
		if err == nil {
			err = arrays[f.Name].Reshape(shape...)
		}
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

// convert gives an array the type of a field. Strings are the names of classes.
func convert(array npy.Array, f codec.Field) (*tensor.Dense, error) {
	f.Shape = array.Shape[1:]
	switch {
	case !slices.Contains([]string{codec.Uint8, codec.Int32, codec.Float32}, f.DType):
		return nil, fault.Inputf("field %q: DType is %q, and must be uint8, int32 or float32", f.Name, f.DType)
	case array.IsString() && len(f.Classes) == 0:
		return nil, fault.Inputf("%s: holds strings, and the field %q takes numbers", array.Name, f.Name)
	case f.DType == codec.Uint8 && !array.IsInteger():
		// Zeros and ones that stand for black and white would pass as nearly black.
		return nil, fault.Inputf("%s: holds no integers, and the field %q takes uint8; scale it to run from 0 to 255, and use astype('uint8')", array.Name, f.Name)
	case float64(array.Shape[0])*float64(f.Bytes()) > codec.MaxSetBytes:
		return nil, fault.Inputf("%s: shape %v is over the limit of %d GiB as %s", array.Name, array.Shape, codec.MaxSetBytes>>30, f.DType)
	}
	converted, content := codec.NewBatch(f, array.Shape[0])
	if f.DType == codec.Uint8 && array.IsUint8() {
		copy(content, array.Elements)
		return converted, nil
	}
	classes := cells.NewClassIndex(f.Classes, cells.Point)
	store := func(i int) error {
		if !array.IsString() {
			return codec.StoreNumber(f, content, i, array.Number(i))
		}
		class, err := classes.Find(cells.ClassName(array.Text(i)))
		if err != nil {
			return err
		}
		return codec.StoreNumber(f, content, i, float64(class))
	}
	for i := range array.Len() {
		if err := store(i); err != nil {
			return nil, fault.Inputf("%s: item %d: %w", array.Name, i/f.Len(), err)
		}
	}
	return converted, nil
}

// addArrays adds the items of an npz file, and names them.
func (w *writer) addArrays(ctx context.Context, src files.Source) (names []string, err error) {
	arrays, err := readArrays(src, w.fields, npy.Read)
	if err != nil {
		return nil, err
	}
	first := w.fields[0].Name
	count := arrays[first].Shape()[0]
	for _, f := range w.fields {
		shape := []int(arrays[f.Name].Shape())
		switch {
		case !slices.Equal(squeezed(shape[1:]), squeezed(f.Shape)):
			return nil, fault.Inputf("%s: the array %q has %d items of shape %v, but the model takes %v; the first axis counts the items",
				src.Name, f.Name, shape[0], shape[1:], f.Shape)
		case shape[0] != count:
			return nil, fault.Inputf("%s: the array %q has %d items, and %q has %d", src.Name, f.Name, shape[0], first, count)
		}
	}
	for item := range count {
		for i, f := range w.fields {
			copy(w.next.contents[i], codec.Content(arrays[f.Name])[item*f.Bytes():])
		}
		if err := w.addNext(); err != nil {
			return nil, err
		}
	}
	return codec.ItemNames(src.Name, count), ctx.Err()
}

// squeezed leaves out the axes of length 1, which do not change the order of the numbers.
func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
}
