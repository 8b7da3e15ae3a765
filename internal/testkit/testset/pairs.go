package testset

import (
	"math/rand/v2"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
)

// Pairs is n words of up to longest letters, each with its reverse in capitals.
func Pairs(n, longest int) *data.Set {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	sources, targets := slices.Repeat([]int32{-1}, n*longest), slices.Repeat([]int32{-1}, n*(longest+1))
	for item := range n {
		word, reverse := sources[item*longest:][:1+random.IntN(longest)], targets[item*(longest+1):]
		for i := range word {
			word[i] = 1 + random.Int32N(3)
			reverse[len(word)-1-i] = word[i]
		}
		reverse[len(word)] = 0
	}
	return &data.Set{
		Schema: data.Schema{
			Kind: data.Pairs, Shape: []int{longest}, TargetLength: longest + 1, InputAs: "characters", TargetAs: "characters",
			Symbols: []string{"<unk>", "a", "b", "c"}, Classes: []string{"</s>", "A", "B", "C"},
		},
		Inputs:  tensor.New(tensor.WithShape(n, longest), tensor.WithBacking(sources)),
		Targets: tensor.New(tensor.WithShape(n, longest+1), tensor.WithBacking(targets)),
	}
}
