package text

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// The files in which Hugging Face keeps a tokenizer: the first two, or the third.
const (
	vocabularyFile = "vocab.json"
	mergesFile     = "merges.txt"
	tokenizerFile  = "tokenizer.json"
)

// The files that may lie beside them.
const (
	addedFile  = "added_tokens.json" // the symbols that vocabularyFile lacks
	configFile = "config.json"       // of the model that the tokenizer came with
)

// maxPadding bounds the rows that round an embedding up to a size that is quick
// to multiply. A model with more to spare was made for another tokenizer.
const maxPadding = 1024

// HasTokenizer is data.HasTokenizer.
func HasTokenizer(dir string) bool {
	return exists(dir, tokenizerFile) || exists(dir, vocabularyFile) && exists(dir, mergesFile)
}

// UsesTokenizer reports whether a schema has the symbols and merges of the tokenizer in a folder.
func UsesTokenizer(s codec.Schema, dir string) bool {
	symbols, merges, err := importTokenizer(dir)
	return err == nil && slices.Equal(symbols, s.Classes) && slices.Equal(merges, s.Merges)
}

// TokenizerSchema is the schema that the tokenizer in a folder gives any text.
func TokenizerSchema(dir string, window int) (schema codec.Schema, err error) {
	schema = codec.Schema{Kind: codec.Text, Shape: []int{window}, InputAs: AsBPE}
	schema.Classes, schema.Merges, err = importTokenizer(dir)
	return schema, err
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// importTokenizer reads a byte-level BPE tokenizer, and keeps the numbers of its symbols.
// It adds the symbol "" for each row of padding, so that the model beside it fits.
func importTokenizer(dir string) (symbols, merges []string, err error) {
	var numbers map[string]int
	switch {
	case !HasTokenizer(dir):
		return nil, nil, fault.Inputf("%s: is not a folder with %s, or with %s and %s", dir, tokenizerFile, vocabularyFile, mergesFile)
	case exists(dir, tokenizerFile):
		numbers, merges, err = readTokenizerJSON(filepath.Join(dir, tokenizerFile))
	default:
		numbers, merges, err = readVocabularyAndMerges(dir)
	}
	if err != nil {
		return nil, nil, err
	}
	symbols = make([]string, len(numbers))
	for symbol, number := range numbers {
		if number < 0 || number >= len(symbols) || symbols[number] != "" {
			return nil, nil, fault.Inputf("%s: the tokenizer's %d symbols are not numbered from 0 to %d, each once", dir, len(symbols), len(symbols)-1)
		}
		symbols[number] = symbol
	}
	if _, err := newBPEEncoder(codec.Schema{Classes: symbols, Merges: merges}); err != nil {
		return nil, nil, fault.Inputf("%s: %w", dir, err)
	}
	padding, err := paddingRows(dir, len(symbols))
	return append(symbols, make([]string, padding)...), merges, err
}

// paddingRows counts the rows past the last symbol in the embedding of the folder's model.
func paddingRows(dir string, symbols int) (int, error) {
	if !exists(dir, configFile) {
		return 0, nil
	}
	var config struct {
		Rows int `json:"vocab_size"`
	}
	err := readJSON(filepath.Join(dir, configFile), &config)
	if err != nil || config.Rows < symbols || config.Rows > symbols+maxPadding {
		return 0, err
	}
	return config.Rows - symbols, nil
}

func readTokenizerText(path string) (string, error) {
	return files.OnDisk(path).Text(files.Decoding{Remedy: "copy or save the tokenizer again"})
}

func readJSON(path string, into any) error {
	text, err := readTokenizerText(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fault.Inputf("%s: is not as Hugging Face saves it for byte-level BPE: %w", path, err)
	}
	return nil
}

func readVocabularyAndMerges(dir string) (numbers map[string]int, merges []string, err error) {
	if err := readJSON(filepath.Join(dir, vocabularyFile), &numbers); err != nil {
		return nil, nil, err
	}
	if exists(dir, addedFile) {
		if err := readJSON(filepath.Join(dir, addedFile), &numbers); err != nil {
			return nil, nil, err
		}
	}
	text, err := readTokenizerText(filepath.Join(dir, mergesFile))
	if err != nil {
		return nil, nil, err
	}
	for line := range strings.Lines(text) {
		halves := strings.Fields(line)
		isHeader := len(merges) == 0 && strings.HasPrefix(line, "#version")
		if len(halves) > 0 && !isHeader {
			merges = append(merges, strings.Join(halves, " "))
		}
	}
	return numbers, merges, nil
}

// A savedMerge is "a b" or, in later versions of tokenizer.json, ["a", "b"].
type savedMerge string

func (m *savedMerge) UnmarshalJSON(text []byte) error {
	var halves []string
	if err := json.Unmarshal(text, &halves); err != nil {
		return json.Unmarshal(text, (*string)(m))
	}
	*m = savedMerge(strings.Join(halves, " "))
	return nil
}

// readTokenizerJSON refuses a tokenizer that splits text in another way than GPT-2's.
func readTokenizerJSON(path string) (numbers map[string]int, merges []string, err error) {
	var saved struct {
		Normalizer   struct{ Type string }
		PreTokenizer struct {
			Type           string
			AddPrefixSpace bool `json:"add_prefix_space"`
			UseRegex       bool `json:"use_regex"`
		} `json:"pre_tokenizer"`
		AddedTokens []struct {
			ID      int
			Content string
		} `json:"added_tokens"`
		Model struct {
			Vocab        map[string]int
			Merges       []savedMerge
			IgnoreMerges bool `json:"ignore_merges"`
		}
	}
	saved.PreTokenizer.UseRegex = true // where the file does not say
	if err := readJSON(path, &saved); err != nil {
		return nil, nil, err
	}
	pre := saved.PreTokenizer
	isNormalisedAlike := saved.Normalizer.Type == "" || saved.Normalizer.Type == "NFC"
	if pre.Type != "ByteLevel" || pre.AddPrefixSpace || !pre.UseRegex || !isNormalisedAlike || saved.Model.IgnoreMerges || saved.Model.Vocab == nil {
		return nil, nil, fault.Inputf("%s: does not split text as GPT-2 does, which is the only way that is read: byte-level BPE, with no added space", path)
	}
	for _, token := range saved.AddedTokens {
		saved.Model.Vocab[token.Content] = token.ID
	}
	for _, m := range saved.Model.Merges {
		merges = append(merges, string(m))
	}
	return saved.Model.Vocab, merges, nil
}
