package data

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// prose is longer than the reader's buffer, so that characters and pieces straddle its end.
func prose() string {
	words := strings.Fields("the cat's mat 2024 naïve привет 語 😀 , . it'll there")
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < 150_000 {
		text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", "  ", "\n", ""}[random.IntN(5)])
	}
	return text.String()
}

func readAll(t *testing.T, set *Set) Fields {
	rows := make([]int32, set.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	fields, err := set.Read(t.Context(), rows)
	check(t, err)
	return fields
}

func TestAStreamedTextEqualsAHeldOne(t *testing.T) {
	text := prose()
	files := tree{"t": []byte(text)}
	for _, opts := range []Options{{}, {InputAs: "bpe", Vocabulary: 300}} {
		opts.HoldOut = true
		train, test := files.load(t, "t", opts)
		opts.Memory = 1000
		streamedTrain, streamedTest := files.load(t, "t", opts)
		_, validation, err := train.Split(7, 0)
		check(t, err)
		_, streamedValidation, err := streamedTrain.Split(7, 0)
		check(t, err)
		for held, streamed := range map[*Set]*Set{train: streamedTrain, test: streamedTest, validation: streamedValidation} {
			if streamed.Inputs != nil || !reflect.DeepEqual(held.Schema, streamed.Schema) {
				t.Fatalf("%q: it is held, or has another schema", opts.InputAs)
			}
			got := readAll(t, streamed)
			equal(t, "inputs", got[InputsField].Int32s(), held.Inputs.Int32s()...)
			equal(t, "targets", got[TargetsField].Int32s(), held.Targets.Int32s()...)
		}
		spelled := train.DecodeText(train.Inputs.Int32s())
		if !strings.HasPrefix(text, spelled) || len(spelled) < len(text)*85/100 {
			t.Errorf("%q: the training part spells %d bytes, which are not the text's first", opts.InputAs, len(spelled))
		}
	}
}

func TestMergesAreTheCommonestPairsOfTheTrainingPart(t *testing.T) {
	// "ab" occurs 90 times, then " ab" 89 and " abc" 59. Only the test part has "zz".
	text := strings.Repeat("abc abc abd ", 30) + strings.Repeat("z", 38)
	set, _ := tree{"t": []byte(text)}.load(t, "t", Options{InputAs: "bpe", HoldOut: true})
	equal(t, "merges", set.Merges[:3], "a b", "Ġ ab", "Ġab c")
	if slices.Contains(set.Classes, "zz") {
		t.Error("a merge was learned from the test part")
	}
	const unseen = "Ünseen \xff 語\n"
	symbols, err := set.EncodeText(unseen)
	check(t, err)
	if got := set.DecodeText(symbols); got != unseen {
		t.Errorf("got %q", got)
	}
}

func TestAPromptGetsTheSymbolsOfTheSameTextInAFile(t *testing.T) {
	const saved = "\uFEFFcafe\u0301\r\nROMEO:\r"
	for _, opts := range []Options{{Window: 1}, {Window: 1, InputAs: "bpe", Vocabulary: 256}} {
		set, _ := tree{"t": []byte(saved + ".")}.load(t, "t", opts)
		symbols, err := set.EncodeText(saved)
		check(t, err)
		equal(t, "symbols", symbols, set.Inputs.Int32s()...)
		if got := set.DecodeText(symbols); got != "caf\u00e9\nROMEO:\n" {
			t.Errorf("%q: got %q", opts.InputAs, got)
		}
	}
}

func TestATokenizerHasItsAddedSymbolsAndItsModelsPadding(t *testing.T) {
	plain, _ := tree{"t": []byte("some text")}.load(t, "t", Options{InputAs: "bpe", Vocabulary: 256})
	numbers := map[string]int{}
	for i, symbol := range plain.Classes {
		numbers[symbol] = i
	}
	vocabulary, err := json.Marshal(numbers)
	check(t, err)
	for config, want := range map[string][]string{
		`{}`:                    {"<pad>"},
		`{"vocab_size": 257}`:   {"<pad>"},
		`{"vocab_size": 259}`:   {"<pad>", "", ""},
		`{"vocab_size": 50257}`: {"<pad>"},
	} {
		folder := tree{"vocab.json": vocabulary, "merges.txt": nil, "added_tokens.json": []byte(`{"<pad>": 256}`), "config.json": []byte(config)}
		schema, err := TokenizerSchema(folder.write(t), 4)
		check(t, err)
		equal(t, config, schema.Classes[256:], want...)
	}
}

func TestBadBytePairOptions(t *testing.T) {
	files := tree{"t": []byte("some text to read")}
	files.refuse(t, "t", Options{InputAs: "bpe", Vocabulary: 100}, "256 symbols")
	files.refuse(t, "t", Options{Vocabulary: 300}, "needs")
	files.refuse(t, "t", Options{Tokenizer: t.TempDir()}, "tokenizer.json")
	other := tree{"tokenizer.json": []byte(`{"pre_tokenizer": {"type": "Metaspace"}}`)}.write(t)
	files.refuse(t, "t", Options{Tokenizer: other}, filepath.Join(other, "tokenizer.json"), "as GPT-2 does")
}
