package images

import (
	"regexp"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/files"
)

// trainPart is the name of the training part. Any other goes by one of files.TestNames.
const trainPart = "train"

// word matches each word of train_labels, trainLabels or TRAIN2017.
var word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\pL+`)

// storeWords name a folder by the sort of file that it holds.
var storeWords = []string{"images", "imgs", "img", "masks", "labels", "annotations"}

func wordsOf(name string) []string {
	words := word.FindAllString(name, -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return words
}

// partNamed is the part that a word stands for, or "".
func partNamed(word string) string {
	word = strings.ToLower(word)
	switch {
	case slices.Contains(files.TrainNames, word):
		return trainPart
	case slices.Contains(files.TestNames, word):
		return word
	}
	return ""
}

// partIn is the one part that a name speaks of, or "".
func partIn(name string) string {
	var parts []string
	for _, w := range wordsOf(name) {
		if part := partNamed(w); part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) != 1 {
		return ""
	}
	return parts[0]
}

// partAbove is the first part that a file's folders speak of, or "".
func partAbove(f files.File) string {
	for _, dir := range f.Dirs {
		if part := partIn(dir); part != "" {
			return part
		}
	}
	return ""
}

// areStores reports whether some folders sort files by their use, and not by their class. They do
// if their names differ only in digits and in words for a use, as train and test1 do, or images
// and masks. A training and a test folder do so among any others.
func areStores(names []string) bool {
	isUse := func(w string) bool { return partNamed(w) != "" || slices.Contains(storeWords, w) }
	rests := map[string]bool{}
	bareParts := map[bool]bool{}
	allHaveUse := true
	for _, name := range names {
		words := wordsOf(name)
		allHaveUse = allHaveUse && slices.ContainsFunc(words, isUse)
		rest := strings.Join(slices.DeleteFunc(words, isUse), " ")
		rests[rest] = true
		if part := partIn(name); part != "" && rest == "" {
			bareParts[part == trainPart] = true
		}
	}
	return allHaveUse && len(rests) == 1 || len(bareParts) == 2
}
