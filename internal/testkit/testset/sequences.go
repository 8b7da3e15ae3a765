package testset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Tide is the level in a month, counted from January 1950: a yearly wave about 100.
func Tide(month int) float64 { return 100 + 30*math.Sin(2*math.Pi*float64(month)/12) }

// SeriesFile is a CSV file of n months of [Tide].
func SeriesFile(n int) string {
	var text strings.Builder
	text.WriteString("month,level\n")
	for i := range n {
		fmt.Fprintf(&text, "%d-%02d,%.2f\n", 1950+i/12, 1+i%12, Tide(i))
	}
	return text.String()
}

// LinesFile is n lines of a label, a tab and a review, which is "pos" if it has
// "fine" anywhere, and "neg" if it has "dull".
func LinesFile(n int) string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	filler := strings.Fields("a the film story was very quite , !")
	var text strings.Builder
	for i := range n {
		words := make([]string, 1+random.IntN(5))
		for j := range words {
			words[j] = filler[random.IntN(len(filler))]
		}
		words = slices.Insert(words, random.IntN(len(words)+1), []string{"fine", "dull"}[i%2])
		fmt.Fprintf(&text, "%s\t%s\n", []string{"pos", "neg"}[i%2], strings.Join(words, " "))
	}
	return text.String()
}

// PairsFile is n lines of a word of two to four letters, a tab, and its letters as
// capitals between spaces.
func PairsFile(n int) string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var text strings.Builder
	for range n {
		letters := make([]string, 2+random.IntN(3))
		for j := range letters {
			letters[j] = string(rune('a' + random.IntN(4)))
		}
		fmt.Fprintf(&text, "%s\t%s\n", strings.Join(letters, ""), strings.ToUpper(strings.Join(letters, " ")))
	}
	return text.String()
}
