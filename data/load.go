package data

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/download"
	"github.com/origo/origo/data/internal/files"
	numpy "github.com/origo/origo/data/internal/npy"
	"github.com/origo/origo/internal/fault"
)

// Load reads a file or folder, which it recognises by its content: a table,
// text, one of [Options.Kinds], npy or npz, IDX, CIFAR-10 binary batches, images, or a tar archive of a
// folder. Where no such path exists, source may be "mnist", "fashion-mnist" or
// "cifar10", which is downloaded once, verified and cached.
//
// test is nil if the source has no test part, unless opts.HoldOut makes one. A
// source that has only a test part comes back as train.
func Load(ctx context.Context, source string, opts Options) (train, test *Set, err error) {
	options, err := opts.forCodec()
	if err != nil {
		return nil, nil, err
	}
	path, err := locate(ctx, source, opts, options)
	if err != nil {
		return nil, nil, err
	}
	src, err := files.Open(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	return load(ctx, src, opts.Schema, options)
}

// LoadFS is [Load] for the folder at the root of fsys.
func LoadFS(ctx context.Context, fsys fs.FS, opts Options) (train, test *Set, err error) {
	options, err := opts.forCodec()
	if err != nil {
		return nil, nil, err
	}
	src, err := files.OpenFS(ctx, fsys, ".")
	if err != nil {
		return nil, nil, err
	}
	return load(ctx, src, opts.Schema, options)
}

// locate downloads a public set, unless a path has its name.
func locate(ctx context.Context, source string, opts Options, options codec.Options) (path string, err error) {
	if _, err := os.Stat(source); !errors.Is(err, fs.ErrNotExist) {
		return source, nil
	}
	public, ok := download.Sets[source]
	switch {
	case !ok:
		return "", fault.Inputf("%q is not a file, a folder or a public set (%s)", source, strings.Join(download.Names(), ", "))
	case opts.Schema != nil && opts.Schema.takes() != string(Images):
		return "", wrongKind(source, Images, *opts.Schema)
	}
	return public.Fetch(ctx, source, opts.CacheDir, options.Notifier)
}

// load fits a schema, unless it is given one.
func load(ctx context.Context, src files.Source, schema *Schema, opts codec.Options) (train, test *Set, err error) {
	var trainPart, testPart *codec.Set
	if schema == nil {
		trainPart, testPart, err = fit(ctx, src, opts)
	} else {
		trainPart, testPart, err = apply(ctx, src, *schema, opts)
	}
	if err != nil {
		return nil, nil, err
	}
	return fromCodec(trainPart), fromCodec(testPart), nil
}

func fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	c, err := choose(ctx, src, opts)
	if err != nil {
		return nil, nil, err
	}
	if err := checkTaken(src.Name, c.Describe(), opts); err != nil {
		return nil, nil, err
	}
	train, test, err = c.Fit(ctx, src, opts)
	for _, part := range []*codec.Set{train, test} {
		if part != nil {
			part.Codec = c.Describe().Name
		}
	}
	return train, test, err
}

func apply(ctx context.Context, src files.Source, schema Schema, opts codec.Options) (train, test *codec.Set, err error) {
	reader, err := readerOf(ctx, src, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	return reader.Apply(ctx, src, codec.Schema(schema), opts)
}

func wrongKind(name string, holds Kind, schema Schema) error {
	hint := ""
	if holds == Images && schema.Kind == Arrays || holds == Arrays && schema.Kind == Images {
		hint = "; " + numpy.ImageRule
	}
	return fault.Inputf("%s: holds %s, but the model takes %s%s", name, holds, cmp.Or(schema.takes(), "no files"), hint)
}
