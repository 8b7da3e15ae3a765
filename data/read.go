package data

import (
	"cmp"
	"context"
	"io"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	numpy "github.com/origo/origo/data/internal/npy"
	"github.com/origo/origo/data/internal/records"
	"github.com/origo/origo/internal/fault"
)

// ReadInputs turns the inputs of a prediction into an unlabelled set of the given
// schema, in order, with a name for each item.
//
// For images, a path is an image file, a folder of them (walked in sorted
// order), an IDX file, a CIFAR-10 batch, or an npy or npz file; the set is
// streamed if it exceeds opts.Memory. For a table it is a CSV file, whose
// target column is passed over, and for arrays an npy or npz file. Of an npz
// file with two parts, the test part is read. An item that shares its file
// with others is named file#index, from 0. A series is a CSV file, and gives one
// item, its last window. Lines and pairs are a file with a text a line, or one laid
// out as for training, and each item is named by its text.
// Ratings are laid out as for training, and give an item for each user. A text gives
// its consecutive windows.
// With [Schema.Named], a path is an npz file with an array for each input field, or a
// CSV file with their columns.
//
// schema takes the place of opts.Schema.
func ReadInputs(ctx context.Context, schema Schema, paths []string, opts Options) (set *Set, names []string, err error) {
	opts.Schema = &schema
	opts.HoldOut = false
	options, err := opts.forCodec()
	if err != nil {
		return nil, nil, err
	}
	switch {
	case len(paths) == 0:
		return nil, nil, fault.Inputf("no inputs to read")
	case len(schema.Named) == 0 && kindOf(codecOf(schema)) != schema.Kind:
		return nil, nil, fault.Inputf("%s: no file is read as a list of inputs for a model that takes %s", paths[0], cmp.Or(schema.Kind, "no files"))
	}
	var reader codec.Reader
	sources := make([]files.Source, len(paths))
	for i, path := range paths {
		sources[i], err = openInput(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		next, err := inputsReaderOf(ctx, sources[i], schema, options)
		if err != nil {
			return nil, nil, err
		}
		if i > 0 && next != reader {
			return nil, nil, fault.Inputf("%s and %s cannot be read together, as only one names the model's fields: give each by itself", paths[0], path)
		}
		reader = next
	}
	inputs, names, err := reader.Inputs(ctx, sources, codec.Schema(schema), options)
	if err != nil {
		return nil, nil, err
	}
	return fromCodec(inputs), names, nil
}

// inputsReaderOf is readerOf, except that among images another kind of data counts as a broken one.
func inputsReaderOf(ctx context.Context, src files.Source, schema Schema, opts codec.Options) (codec.Reader, error) {
	if schema.Kind == Images && !records.NamesFields(src, codec.Schema(schema), opts) {
		return codecOf(schema), nil
	}
	return readerOf(ctx, src, schema, opts)
}

// ReadArrays reads an array for each field from an npz file, by name, with no
// preprocessing. It converts numbers to the field's DType, and refuses one that the
// field cannot hold. Each array keeps the shape that it has in the file.
// For a lone field, the file may be an npy file.
func ReadArrays(ctx context.Context, path string, fields []Field) (Fields, error) {
	src, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	return records.ReadArrays(src, fields)
}

// WriteArrays writes an npz file. Its arrays may be of bools, floats, or integers of a fixed width.
func WriteArrays(w io.Writer, arrays Fields) error { return numpy.WriteArchive(w, arrays) }

// WroteArrays reports whether a file that starts with head is one of [WriteArrays].
func WroteArrays(head []byte) bool { return numpy.IsOwnArchive(head) }

// ReadText decodes a file as [Load] does: from the encoding that
// [Options.Encoding] describes, into Unicode's form NFC with no byte-order
// mark and "\n" for every line ending. Invalid bytes are an error that gives
// their offset.
func ReadText(path string, opts Options) (string, error) {
	options, err := opts.forCodec()
	if err != nil {
		return "", err
	}
	file, err := inputFile(path)
	if err != nil {
		return "", err
	}
	return file.Text(options.Decoding())
}
