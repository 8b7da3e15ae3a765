package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// maxFilters is all of AlexNet's.
const maxFilters = 96

// filterBank is a variable seen as pictures [N,H,W,C].
type filterBank struct {
	name           string
	weights        []float32
	shape, strides []int
}

// addFilters draws the weights that look at the input, if that is an image.
func (r Run) addFilters(_ context.Context, page *Page) error {
	banks, err := r.firstLayers()
	if err != nil {
		return err
	}
	figure := Figure{Title: "First-layer filters"}
	total := 0
	for _, bank := range banks {
		for i := range min(bank.shape[0], maxFilters-len(figure.Pictures)) {
			picture := Signed(bank.filter(i), bank.shape[1:])
			picture.Name = fmt.Sprintf("%s[%d]", bank.name, i)
			figure.Pictures = append(figure.Pictures, picture)
		}
		total += bank.shape[0]
	}
	if total > 0 {
		figure.Caption = fmt.Sprintf("The weights of the %s units that see the input. Mid-grey is zero, and each has its own scale.", Count(total))
		if total > maxFilters {
			figure.Caption += fmt.Sprintf(" These are the first %d.", maxFilters)
		}
		page.Figures = append(page.Figures, figure)
	}
	return nil
}

func (b filterBank) filter(i int) (values []float32) {
	for y := range b.shape[1] {
		for x := range b.shape[2] {
			for c := range b.shape[3] {
				values = append(values, b.weights[i*b.strides[0]+y*b.strides[1]+x*b.strides[2]+c*b.strides[3]])
			}
		}
	}
	return values
}

// firstLayers finds, in the prediction, the convolutions and dense layers that
// have no other before them. A net with towers has several.
func (r Run) firstLayers() (banks []filterBank, err error) {
	calls := r.predict().Nodes
	image := ir.Shape(r.predict().Inputs[0].Shape[1:])
	if len(image) != 3 || len(r.predict().Inputs) > 1 {
		return nil, nil
	}
	// A call is deep if a layer leads to it, and planar if the channels have been moved first.
	deep := make([]bool, len(calls))
	planar := make([]bool, len(calls))
	for i, c := range calls {
		planar[i] = c.Op == "Transpose" && slices.Equal(c.Ints, []int{0, 3, 1, 2})
		for _, arg := range c.Args {
			deep[i] = deep[i] || deep[arg]
			planar[i] = planar[i] || planar[arg]
		}
		if deep[i] || c.Op != "Conv" && c.Op != "MatMul" {
			continue
		}
		filters := calls[c.Args[1]]
		if filters.Op == "Div" { // normalised, which no picture shows
			filters = calls[filters.Args[0]]
		}
		if filters.Op != modelfile.VariableOp {
			continue
		}
		deep[i] = true
		name := filters.Name
		if slices.ContainsFunc(banks, func(b filterBank) bool { return b.name == name }) {
			continue
		}
		weights, shape, err := r.Net.Weights(name)
		if err != nil {
			return nil, err
		}
		switch {
		case c.Op == "Conv":
			banks = append(banks, planarBank(name, weights, shape))
		case c.Ints[1] != 1 || len(shape) != 2 || shape[1] != image.Len():
			// Its rows are not whole images.
		case planar[i]:
			banks = append(banks, planarBank(name, weights, ir.Shape{shape[0], image[2], image[0], image[1]}))
		default:
			images := append(ir.Shape{shape[0]}, image...)
			banks = append(banks, filterBank{name, weights, images, images.Strides()})
		}
	}
	return banks, nil
}

// planarBank is a variable that lies as [N,C,H,W].
func planarBank(name string, weights []float32, shape ir.Shape) filterBank {
	channelsLast := func(axes []int) []int { return []int{axes[0], axes[2], axes[3], axes[1]} }
	return filterBank{name, weights, channelsLast(shape), channelsLast(shape.Strides())}
}
