// Package images reads image files, and the IDX, CIFAR-10 and NumPy files that hold many images.
//
// A class is a folder that holds images at any depth. Links are followed on disk, but not in an
// archive. A table labels the images instead if one of its columns names more than half as many of
// them as it has rows, or more than half of them all. Class folders win over such a table unless an
// option asks for it, or its labels differ within a folder. A table whose names have extensions may
// itself be the source.
//
// The size, channels, 16-bit range and background are settled on the training images and saved in
// the schema. 16-bit values keep their high byte unless they span under a quarter of their range,
// as a 12-bit sensor's do. Transparency is laid over white, or over black or grey where white would
// hide a figure. A streamed set is still decoded once as it loads, to settle those rules and to
// find broken files.
package images

import (
	"context"
	"io"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/npy"
)

// Codec is the [codec.Codec] of images.
type Codec struct{}

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Images, Takes: []string{"Labels", "Target", "Input"}, HasSignature: true}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(ctx context.Context, probe codec.Probe) (codec.Match, error) {
	if probe.Form != files.SingleFile {
		return codec.Certain, nil
	}
	parts, err := npy.Parts(probe.Source, probe.Options)
	if err != nil || len(parts) > 0 {
		return codec.Certain, err
	}
	isImages, err := hasImageFormat(probe.File)
	if isImages || err != nil {
		return codec.Certain, err
	}
	// For a model that also takes tables, a table is one, whatever its cells name.
	kinds := probe.Options.Kinds
	takesOnlyImages := slices.Contains(kinds, codec.Images) && !slices.Contains(kinds, codec.Table)
	return codec.Certain.If(takesOnlyImages && isManifest(probe.File, probe.Options)), nil
}

// Fit implements [codec.Codec].
func (Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	parts, err := npy.LabelledParts(src, opts)
	if err != nil {
		return nil, nil, err
	}
	if len(parts) > 0 {
		return fitNPY(ctx, parts, opts)
	}
	c, err := find(ctx, src, nil, opts)
	if err != nil {
		return nil, nil, err
	}
	trainPictures, testPictures := c.parts(opts)
	opts.Holdout.On = opts.Holdout.On && len(testPictures) == 0
	train, test, err = c.fitAndSplit(ctx, trainPictures, opts, c.fitTargets)
	if err != nil || len(testPictures) == 0 {
		return train, test, err
	}
	test, _, err = c.apply(ctx, testPictures, train.Schema, opts)
	return train, test, err
}

// Apply implements [codec.Codec].
func (Codec) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	parts, err := npy.LabelledParts(src, opts)
	if err != nil {
		return nil, nil, err
	}
	if len(parts) > 0 {
		return applyNPYParts(ctx, parts, schema, opts)
	}
	c, err := find(ctx, src, &schema, opts)
	if err != nil {
		return nil, nil, err
	}
	trainPictures, testPictures := c.parts(opts)
	train, _, err = c.apply(ctx, trainPictures, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	if len(testPictures) == 0 {
		return opts.Holdout.Divide(c.name, train)
	}
	test, _, err = c.apply(ctx, testPictures, schema, opts)
	return train, test, err
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	var pictures []picture
	var paths []string
	for _, src := range sources {
		found, err := inputsAt(src)
		if err != nil {
			return nil, nil, err
		}
		pictures = append(pictures, found...)
		paths = append(paths, src.Name)
	}
	for i := range pictures {
		pictures[i].labelled = false
	}
	set, pictures, err := collection{name: notice.Brief(paths)}.apply(ctx, pictures, schema, opts)
	var names []string
	for _, p := range pictures {
		names = append(names, p.name())
	}
	return set, names, err
}

// Numbers implements [codec.Codec].
func (Codec) Numbers(schema codec.Schema, values []float64, count int) (*tensor.Dense, error) {
	return codec.WholeNumbers[uint8](values, count, schema.Shape, 0, 255)
}

// Split implements [codec.Codec].
func (Codec) Split(set *codec.Set, n int, seed uint64) (rest, held *codec.Set, err error) {
	return codec.SplitAtRandom(set, n, seed)
}

// Check implements [codec.Codec].
func (Codec) Check(s codec.Schema) error {
	return s.CheckShape(len(s.Shape) == 3 && max(s.Shape[0], s.Shape[1]) <= MaxSide && (s.Shape[2] == 1 || s.Shape[2] == 3))
}

// Encode turns an image file into a batch of one item.
func Encode(schema codec.Schema, r io.Reader) (*tensor.Dense, error) {
	return EncodeFile(schema, files.File{Name: "the image", Open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }})
}

// EncodeFile is Encode for a file that has a name.
func EncodeFile(schema codec.Schema, f files.File) (*tensor.Dense, error) {
	r, err := f.Open()
	if err != nil {
		return nil, files.Unreadable(f.Name, err)
	}
	defer func() { _ = r.Close() }()
	content, err := files.ReadAll(r)
	if err != nil {
		return nil, files.Unreadable(f.Name, err)
	}
	renderer := rendererOf(schema)
	img, err := renderer.decodeFile(f.Name, content)
	if err != nil {
		return nil, err
	}
	return codec.Dense(renderer.rasterOf(img).appendTo(nil, schema.Shape[2]), 1, schema.Shape), nil
}
