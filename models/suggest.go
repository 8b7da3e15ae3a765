package models

import (
	"github.com/origo/origo/data"
)

// Suggest names the model of the catalogue that suits a set, and describes the set as
// that choice saw it. For a set without targets it is an autoencoder.
func Suggest(set *data.Set) (name, holds string) {
	switch set.Kind {
	case data.Text:
		return "lstm", "a text"
	case data.Series:
		return "lstm", "a series"
	case data.Lines:
		return "lstm", "labelled lines"
	case data.Pairs:
		return "seq2seq", "pairs of texts"
	case data.Ratings:
		return "rbm-cf", "ratings"
	}
	const minSide, maxChannels = 8, 4 // of what is worth a convolution
	_, hasTarget := set.TargetField()
	switch {
	case !hasTarget:
		return "autoencoder", "items without labels"
	case set.Kind == data.Table:
		return "mlp", "a table"
	case len(set.Shape) != 3 || set.Shape[2] > maxChannels:
		return "mlp", "arrays"
	case min(set.Shape[0], set.Shape[1]) < minSide:
		return "mlp", "items of under 8 a side"
	}
	return suggestForImages(set)
}

// suggestForImages takes a published net where the images are of the sort that it was made for.
func suggestForImages(set *data.Set) (name, holds string) {
	shorter := min(set.Shape[0], set.Shape[1])
	longer := max(set.Shape[0], set.Shape[1])
	isSmall := set.Kind == data.Images && shorter >= 24 && longer <= 40
	switch {
	case isSmall && set.Shape[2] == 1:
		return "lenet", "small grey images"
	case isSmall && set.Len() >= 10_000:
		return "resnet20", "many small colour images"
	}
	return "convnet", "labelled images"
}
