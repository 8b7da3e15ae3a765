// Package records makes sets with named fields: from a program's own data, and for a
// model that was trained on such a set, from npz and CSV files.
package records

import (
	"context"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Reader is the [codec.Reader] of a schema with named fields. No file is fitted as such.
type Reader struct{}

// Apply implements [codec.Reader].
func (Reader) Apply(ctx context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	set, _, err := read(ctx, []files.Source{src}, schema, schema.Named, opts)
	if err != nil {
		return nil, nil, err
	}
	return opts.Holdout.Divide(src.Name, set)
}

// Inputs implements [codec.Reader].
func (Reader) Inputs(ctx context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	return read(ctx, sources, schema, codec.InputFields(schema.Named), opts)
}

// read makes a set with some of a schema's fields, and names its items.
func read(ctx context.Context, sources []files.Source, schema codec.Schema, fields []codec.Field, opts codec.Options) (*codec.Set, []string, error) {
	w := newWriter(fields, "", opts.Memory)
	var names []string
	for _, src := range sources {
		added, err := w.addSource(ctx, src, opts)
		if err != nil {
			w.spool.Discard()
			return nil, nil, err
		}
		names = append(names, added...)
	}
	if w.count == 0 {
		return nil, nil, fault.Inputf("%s: no item could be read", sources[0].Name)
	}
	set, err := w.finish(ctx, schema)
	return set, names, err
}

// addSource adds the items of an npz or CSV file, and names them.
func (w *writer) addSource(ctx context.Context, src files.Source, opts codec.Options) ([]string, error) {
	if holdsArrays(src) && len(arrayFiles(src)) > 0 {
		return w.addArrays(ctx, src)
	}
	match, err := images.Codec{}.Recognise(ctx, codec.NewProbe(src, opts))
	switch {
	case err != nil:
		return nil, err
	case match == codec.Certain || src.Form != files.SingleFile:
		return nil, fault.Inputf("%s: the model takes the fields %q; give an npz file with an array for each, or a CSV file with their columns and any image's path",
			src.Name, codec.FieldNames(w.fields))
	}
	return w.addTable(ctx, src, opts)
}

// NamesFields reports whether a source has an array or a column with the name of a schema's first
// field. A model with one image as its input reads any other source as images.
func NamesFields(src files.Source, schema codec.Schema, opts codec.Options) bool {
	if len(schema.Named) == 0 {
		return false
	}
	name := schema.Named[0].Name
	if src.Form != files.SingleFile {
		return slices.Contains(arrayNames(src), name)
	}
	t, err := sniff.OpenTable(src.File, sniff.Hints{Columns: []string{name}}, codec.NewProbe(src, opts).Options.Options)
	return err == nil && t.Count([]string{name}) > 0
}
