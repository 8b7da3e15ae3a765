// Package fasta reads DNA as the shares of its bases, with the last word of each header as the
// class. It is the kind of data that a test adds, to show that a package and a line are enough.
package fasta

import (
	"context"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/arrays"
	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

const bases = "ACGT"

// Codec takes Numbers, Split and Check from the kind that its items are of.
type Codec struct{ arrays.Codec }

// Describe implements [codec.Codec].
func (Codec) Describe() codec.Description {
	return codec.Description{Kind: codec.Arrays, Name: "DNA", HasSignature: true}
}

// Recognise implements [codec.Codec].
func (Codec) Recognise(_ context.Context, probe codec.Probe) (codec.Match, error) {
	return codec.Certain.If(probe.Form == files.SingleFile && probe.File.HasExtension(".fasta")), nil
}

// Fit implements [codec.Codec].
func (c Codec) Fit(ctx context.Context, src files.Source, opts codec.Options) (train, test *codec.Set, err error) {
	schema := codec.Schema{Kind: codec.Arrays, Shape: []int{len(bases)}}
	_, headers, err := read(src, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	for _, header := range headers {
		schema.Classes = append(schema.Classes, lastWord(header))
	}
	slices.Sort(schema.Classes)
	schema.Classes = slices.Compact(schema.Classes)
	return c.Apply(ctx, src, schema, opts)
}

// Apply implements [codec.Codec].
func (Codec) Apply(_ context.Context, src files.Source, schema codec.Schema, opts codec.Options) (train, test *codec.Set, err error) {
	set, headers, err := read(src, schema, opts)
	if err != nil {
		return nil, nil, err
	}
	index := cells.NewClassIndex(schema.Classes, cells.Point)
	classes := make([]int32, len(headers))
	for i, header := range headers {
		classes[i], err = index.Find(lastWord(header))
		if err != nil {
			return nil, nil, fault.Inputf("%s: %w", src.Name, err)
		}
	}
	set.Targets = codec.Dense(classes, len(classes), nil)
	return opts.Holdout.Divide(src.Name, set)
}

// Inputs implements [codec.Codec].
func (Codec) Inputs(_ context.Context, sources []files.Source, schema codec.Schema, opts codec.Options) (*codec.Set, []string, error) {
	return codec.JoinInputs(sources, func(src files.Source) (*codec.Set, []string, error) { return read(src, schema, opts) })
}

func read(src files.Source, schema codec.Schema, opts codec.Options) (set *codec.Set, headers []string, err error) {
	text, err := src.File.Text(opts.Decoding())
	if err != nil {
		return nil, nil, err
	}
	var shares []float32
	for record := range strings.SplitSeq(strings.TrimPrefix(text, ">"), "\n>") {
		header, lines, _ := strings.Cut(record, "\n")
		sequence := strings.Join(strings.Fields(lines), "")
		if sequence == "" {
			return nil, nil, fault.Inputf("%s: %q has no sequence", src.Name, header)
		}
		headers = append(headers, header)
		for _, base := range bases {
			shares = append(shares, float32(strings.Count(sequence, string(base)))/float32(len(sequence)))
		}
	}
	return &codec.Set{Schema: schema.Clone(), Inputs: codec.Dense(shares, len(headers), schema.Shape)}, headers, nil
}

func lastWord(header string) string { return header[strings.LastIndex(header, " ")+1:] }
