// Package npy reads NumPy's files, for the kinds of data that come in them.
//
// It reads versions 1 to 3, with bools, integers, floats from 16 to 64 bits and, for labels,
// strings, in either byte order and in C or Fortran order. Pickled objects, records, complex
// numbers and dates are refused.
//
// Arrays are found by the words in their names, as in x_train and y_train. A lone array is the
// inputs, and arr_0 and arr_1 are the inputs and the targets.
package npy

import (
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// ImageRule says which arrays are images.
const ImageRule = "arrays are images if they are uint8, of shape [N H W], [N H W C] or [N C H W]"

// Parts finds the training part of a source, and any test part. It returns none if
// the source is not NumPy's. In a folder, only files at the top that are named as inputs count.
func Parts(src files.Source, opts codec.Options) ([]Pair, error) {
	switch src.Form {
	case files.NPZ:
		return findParts(src.Folder, opts)
	case files.Tree:
		top := src.Folder.Filter(func(f files.File) bool { return len(f.Dirs) == 0 && hasNPYName(f) })
		if !slices.ContainsFunc(top.Files, holdsInputs) {
			return nil, nil
		}
		return findParts(top, opts)
	}
	if !IsArray(src.File) {
		return nil, nil
	}
	dir, err := files.Neighbours(src.File)
	if err != nil {
		return nil, err
	}
	return []Pair{pairWithTargets(dir, src.File)}, nil
}

// IsArray reports whether a file starts as an npy file does, or is named as one.
func IsArray(f files.File) bool {
	head, _ := f.Head(len(files.NPYMagic)) // its reader meets the same error
	return isNPY(head) || hasNPYName(f)
}

// LabelledParts is Parts, less a test part that has nothing to measure by.
func LabelledParts(src files.Source, opts codec.Options) ([]Pair, error) {
	parts, err := Parts(src, opts)
	if len(parts) > 1 && parts[0].Targets != nil && parts[1].Targets == nil {
		opts.Logf("%s: the test part has no labels, so it is left out", parts[1].Inputs.Name)
		parts = parts[:1]
	}
	return parts, err
}

// HoldsImages goes by the header of the inputs.
func (p Pair) HoldsImages() (bool, error) {
	head, err := p.Inputs.Head(files.HeadBytes)
	if err != nil {
		return false, err
	}
	a, err := parseHeader(p.Inputs.Name, head)
	rank := len(a.Shape)
	return a.IsUint8() && (rank == 3 || rank == 4 && (isChannels(a.Shape[1]) || isChannels(a.Shape[3]))), err
}

// ReadInputs gives items at least one axis, and those shaped like images their channels last.
func (p Pair) ReadInputs() (Array, error) {
	a, err := Read(p.Inputs)
	rank := len(a.Shape)
	switch {
	case err != nil:
		return Array{}, err
	case a.IsString():
		return Array{}, fault.Inputf("%s: holds strings, which can only be labels", a.Name)
	case rank == 1 || rank == 3:
		a.Shape = append(a.Shape, 1)
	case rank == 4 && isChannels(a.Shape[1]) && !isChannels(a.Shape[3]):
		a = a.transpose(0, 2, 3, 1)
	}
	return a, nil
}

func isChannels(length int) bool { return length == 1 || length == 3 }
