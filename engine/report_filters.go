package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/report"
)

// maxFilters is all of AlexNet's.
const maxFilters = 96

// filterBank is a variable seen as pictures [N,H,W,C].
type filterBank struct {
	name           string
	shape, strides []int
}

// addFilters draws the weights that look at the input, if that is an image.
func (t *trainer) addFilters(_ context.Context, page *report.Page) error {
	figure, total := report.Figure{Title: "First-layer filters"}, 0
	for _, bank := range t.net.firstLayers() {
		weights, err := t.net.store.Get(bank.name)
		if err != nil {
			return err
		}
		for i := range min(bank.shape[0], maxFilters-len(figure.Pictures)) {
			picture := report.Signed(bank.filter(weights, i), bank.shape[1:])
			picture.Name = fmt.Sprintf("%s[%d]", bank.name, i)
			figure.Pictures = append(figure.Pictures, picture)
		}
		total += bank.shape[0]
	}
	if total > 0 {
		figure.Caption = fmt.Sprintf("The weights of the %s units that see the input. Mid-grey is zero, and each has its own scale.", report.Count(total))
		if total > maxFilters {
			figure.Caption += fmt.Sprintf(" These are the first %d.", maxFilters)
		}
		page.Figures = append(page.Figures, figure)
	}
	return nil
}

func (b filterBank) filter(weights []float32, i int) (values []float32) {
	for y := range b.shape[1] {
		for x := range b.shape[2] {
			for c := range b.shape[3] {
				values = append(values, weights[i*b.strides[0]+y*b.strides[1]+x*b.strides[2]+c*b.strides[3]])
			}
		}
	}
	return values
}

// firstLayers finds, in the prediction, the convolutions and dense layers that
// have no other before them. A net with towers has several.
func (n *Net) firstLayers() (banks []filterBank) {
	calls, image := n.header.predict().Nodes, n.header.predict().Inputs[0].Shape[1:]
	if len(image) != 3 || len(n.header.predict().Inputs) > 1 {
		return nil
	}
	// A call is deep if a layer leads to it, and planar if the channels have been moved first.
	deep, planar := make([]bool, len(calls)), make([]bool, len(calls))
	for i, c := range calls {
		planar[i] = c.Op == "Transpose" && slices.Equal(c.Ints, []int{0, 3, 1, 2})
		for _, arg := range c.Args {
			deep[i], planar[i] = deep[i] || deep[arg], planar[i] || planar[arg]
		}
		if deep[i] || c.Op != "Conv" && c.Op != "MatMul" {
			continue
		}
		filters := calls[c.Args[1]]
		if filters.Op == "Div" { // normalised, which no picture shows
			filters = calls[filters.Args[0]]
		}
		if filters.Op != "Variable" {
			continue
		}
		deep[i] = true
		name := filters.Name
		weights := n.store.variables[name].Shape
		switch {
		case slices.ContainsFunc(banks, func(b filterBank) bool { return b.name == name }):
		case c.Op == "Conv":
			banks = append(banks, planarBank(name, weights))
		case c.Ints[1] != 1 || weights[1] != ir.Shape(image).Len():
			// Its rows are not whole images.
		case planar[i]:
			banks = append(banks, planarBank(name, ir.Shape{weights[0], image[2], image[0], image[1]}))
		default:
			shape := append(ir.Shape{weights[0]}, image...)
			banks = append(banks, filterBank{name, shape, shape.Strides()})
		}
	}
	return banks
}

// planarBank is a variable that lies as [N,C,H,W].
func planarBank(name string, shape ir.Shape) filterBank {
	channelsLast := func(axes []int) []int { return []int{axes[0], axes[2], axes[3], axes[1]} }
	return filterBank{name, channelsLast(shape), channelsLast(shape.Strides())}
}
