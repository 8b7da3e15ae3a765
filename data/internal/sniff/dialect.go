// Package sniff finds how a text file is laid out, its dialect and its header, and reads its rows.
//
// The first 100 rows decide. The separator is whichever of tab, semicolon, comma and bar splits the
// most of them alike, or else runs of white space. The header is the first well-filled row that
// names the target or the model's columns, or else the first well-filled one. Titles above it, up
// to three rows of units under it, and a last row of totals are skipped. Names match whatever their
// letter case, spaces and underscores.
//
// A row with too few or too many cells is an error, as is a quote that breaks RFC 4180. So is a
// number such as 1,234 in training, if no other cell settles the decimal mark. In a later file, the
// training file's mark settles it.
package sniff

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// A Dialect is how a training file was written. A later file may be written in
// another way, but wherever its own cells leave a doubt, this settles it.
type Dialect struct {
	Separator string `json:"separator,omitempty"`
	// Decimal is "." or ",". It is "" if no cell showed one.
	Decimal string `json:"decimal,omitempty"`
	// Missing is what Options.Missing was.
	Missing cells.MissingWords `json:"missing,omitzero"`
}

// IsDamaged reports whether no file could have been written so.
func (d Dialect) IsDamaged() bool {
	return Options{Separator: d.Separator, Decimal: d.Decimal}.Check() != nil
}

// NoHeader is the Options.Header of a table whose first row is data.
const NoHeader = -1

// Options are the fields of data.Options that stand in place of sniffing.
type Options struct {
	notice.Notifier
	Encoding, Separator, Decimal string
	Header                       int
	Missing                      cells.MissingWords
	Records                      bool
}

// After gives the options for a later file, which keeps the missing words of the
// training file unless others are given.
func (o Options) After(trained Dialect) Options {
	if o.Missing == nil {
		o.Missing = trained.Missing
	}
	return o
}

// CheckMissingLabel refuses to leave out the row of a label that may be a class like the others.
func (o Options) CheckMissingLabel(file string, line int, label string, classes []string) error {
	if o.Missing != nil || !cells.MayBeCode(label, classes) {
		return nil
	}
	return fault.Inputf("%s: row %d: the target %q may be missing, or a class like %s; list the words for a missing value with %s: %q keeps the class, and %q leaves its rows out",
		file, line, label, notice.Brief(classes), o.Option("Missing"), "", label)
}

// Check refuses options that no file could have.
func (o Options) Check() error {
	switch {
	case o.Separator != "" && !isSeparator(o.Separator):
		return fault.Inputf("separator %q is not one character other than a quote or a line ending", o.Separator)
	case o.Decimal != "" && o.Decimal != "." && o.Decimal != ",":
		return fault.Inputf("decimal mark %q is neither a point nor a comma", o.Decimal)
	case o.Header < NoHeader:
		return fault.Inputf("header row %d is negative", o.Header)
	}
	return nil
}

func isSeparator(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return size == len(s) && !strings.ContainsRune("\x00\"\r\n\ufffd", r)
}

// Decoding is how the options turn a file into text.
func (o Options) Decoding() files.Decoding {
	return files.Decoding{
		Encoding: o.Encoding,
		Remedy:   fmt.Sprintf("if it is text, name its encoding with %s, such as windows-1252, shift_jis or utf-16le", o.Option("Encoding")),
	}
}

// NoHeaderOption names the option that takes the first row as data.
func (o Options) NoHeaderOption() string { return o.OptionSet("Header", "-1") }

// LayoutOptions names the options that mend a wrong guess at the columns.
func (o Options) LayoutOptions() string {
	return o.OptionSet("Header", "ROW") + " or " + o.Option("Separator")
}

// NoColumn is the error for a column that a header lacks.
func (o Options) NoColumn(file, role string, err error) error {
	return fault.Inputf("%s: %s: %w; if those are not the columns, give %s, %s", file, role, err, o.NoHeaderOption(), o.LayoutOptions())
}
