package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/origo/origo/cmd/origo/internal/sample"
	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
)

type readFlags struct {
	Encoding   string  `json:"encoding,omitempty" help:"Encoding of text files, if not UTF-8." placeholder:"NAME"`
	Separator  string  `json:"separator,omitempty" help:"The character between a table's cells, if it is not found." placeholder:"CHAR"`
	Decimal    string  `json:"decimal,omitempty" help:"A table's decimal mark, . or , if it is not found." placeholder:"CHAR"`
	Header     string  `json:"header,omitempty" help:"The row of a table's header, or none, if it is not found." placeholder:"ROW"`
	Missing    *string `json:"missing,omitempty" help:"The words that stand for no value, with commas between them, in place of the usual ones." placeholder:"WORDS"`
	SkipBroken bool    `json:"skip_broken,omitempty" help:"Leave out unreadable images, and count them."`
}

// reading runs a reader with the flags' options, and reports what it left out.
func (f readFlags) reading(s *shell, opts data.Options, read func(data.Options) error) error {
	row, err := strconv.Atoi(f.Header)
	switch {
	case f.Header == "none":
		opts.Header = -1
	case err == nil && row > 0:
		opts.Header = row
	case f.Header != "":
		return fault.Inputf("--header takes a row's number or none, not %q", f.Header)
	}
	// A tab is hard to type.
	opts.Separator = strings.Replace(f.Separator, `\t`, "\t", 1)
	opts.Decimal = f.Decimal
	opts.Missing = f.missingWords()
	skipped := 0
	opts.Encoding = f.Encoding
	opts.Log = func(line string) { s.notef("%s", line) }
	opts.OptionName = flagOf
	if f.SkipBroken {
		opts.SkipBroken = func(_ string, err error) {
			skipped++
			s.notef("skipped %v", err)
		}
	}
	err = read(opts)
	if skipped > 0 {
		s.notef("unreadable images skipped: %d", skipped)
	}
	return err
}

// missingWords is nil for the usual ones.
func (f readFlags) missingWords() []string {
	if f.Missing == nil {
		return nil
	}
	return strings.Split(*f.Missing, ",")
}

// load reads a source, or with none the embedded sample.
func (f readFlags) load(s *shell, path string, opts data.Options) (train, test *data.Set, err error) {
	err = f.reading(s, opts, func(opts data.Options) (err error) {
		if path == "" {
			train, test, err = data.LoadFS(s, sample.FS(), opts)
		} else {
			train, test, err = data.Load(s, path, opts)
		}
		return err
	})
	return train, test, err
}

// loadTest reads a source for testing: its test part, or else all of it.
func (f readFlags) loadTest(s *shell, path string, schema data.Schema) (*data.Set, error) {
	all, test, err := f.load(s, path, data.Options{Schema: &schema})
	if test == nil {
		test = all
	}
	return test, err
}

// source is where a run's data comes from. The run folder keeps it in
// origo.json, so that eval finds the same test data.
type source struct {
	Data      string            `json:"data,omitempty" help:"A file or folder, or mnist, fashion-mnist or cifar10. The default is a sample of Fashion-MNIST." placeholder:"SRC"`
	Test      string            `json:"test,omitempty" help:"Test data. The default is the set's own test part, or else a held-out part." placeholder:"SRC"`
	Target    string            `json:"-" help:"The column to predict." placeholder:"COLUMN"`
	TargetAs  string            `json:"-" help:"Take a numeric target as classes or as a number, or tokenize that of a pair as --input-as does." placeholder:"HOW"`
	Input     string            `json:"-" help:"The column with the text of labelled lines, or the source of pairs." placeholder:"COLUMN"`
	InputAs   string            `json:"-" help:"Tokenize that text into words, tokens or characters; or a plain text by bpe, a byte-pair encoding." placeholder:"HOW"`
	Tokenizer string            `json:"-" help:"A folder with GPT-2's tokenizer, or one like it, for a plain text." placeholder:"DIR"`
	Group     string            `json:"-" help:"The column that tells several series in one file apart." placeholder:"COLUMN"`
	Labels    string            `json:"labels,omitempty" help:"A table that names image files and gives their labels." placeholder:"FILE"`
	Column    map[string]string `json:"-" help:"Read a table's column as number or categories, or ignore it." placeholder:"NAME=HOW" mapsep:"none"`
	Seed      uint64            `json:"seed" help:"Decides the weights, the order of the data and every random draw." default:"1"`
	readFlags
	// Checksum is that of the test data, which a held-out part loses if its file changes.
	Checksum string `json:"checksum" kong:"-"`
	// whole holds out no test part.
	whole bool
}

const sourceFile = "origo.json"

// options adds what the flags say of the data's meaning.
func (src source) options(opts data.Options) data.Options {
	opts.Target = src.Target
	opts.TargetAs = src.TargetAs
	opts.Columns = src.Column
	opts.Input = src.Input
	opts.InputAs = src.InputAs
	opts.Tokenizer = cmp.Or(src.Tokenizer, opts.Tokenizer)
	opts.Group = src.Group
	opts.Labels = src.Labels
	opts.HoldOut = src.Test == "" && !src.whole
	opts.Seed = src.Seed
	return opts
}

// split reads the data, and sets the test part aside.
func (src source) split(s *shell, opts data.Options) (train, test *data.Set, err error) {
	train, test, err = src.load(s, src.Data, src.options(opts))
	if err == nil && src.Test != "" {
		test, err = src.loadTest(s, src.Test, train.Schema)
	}
	return train, test, err
}

// checksum covers a set's first items, and all of its targets if it holds them.
func checksum(s *shell, set *data.Set) (string, error) {
	first, err := set.Read(s, ascending(min(set.Len(), 256)))
	if err != nil {
		return "", err
	}
	sum := crc32.NewIEEE()
	for _, field := range set.Fields() {
		values := first[field.Name]
		if field.Target && set.Targets != nil {
			values = set.Targets
		}
		err = cmp.Or(err, binary.Write(sum, binary.LittleEndian, values.Data()))
	}
	return fmt.Sprintf("%d items, %08x", set.Len(), sum.Sum32()), err
}

func ascending(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func (src source) save(s *shell, dir string, test *data.Set) (err error) {
	if test == nil {
		return nil
	}
	src.Checksum, err = checksum(s, test)
	if err != nil {
		return err
	}
	for _, path := range []*string{&src.Data, &src.Test, &src.Labels} {
		// A public set's name is no path, and stays as it is.
		if _, err := os.Stat(*path); err != nil {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return err
		}
	}
	text, err := json.Marshal(src)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, sourceFile), append(text, '\n'))
}

func readSource(path string) (src source, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return src, fault.Inputf("give the test data with --data: the run has no %s, as after --folds or training from a Go program", sourceFile)
	}
	if err == nil {
		err = json.Unmarshal(text, &src)
	}
	if err != nil {
		return src, fault.Inputf("give the test data with --data, since the run's own is not on record: %w", err)
	}
	return src, nil
}
