package modelfile

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Floats are an op's constants. JSON has no infinity or NaN, so it holds those as
// the strings "+Inf", "-Inf" and "NaN".
type Floats []float64

func (f Floats) MarshalJSON() ([]byte, error) {
	texts := make([]json.RawMessage, len(f))
	for i, v := range f {
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			text = strconv.Quote(text)
		}
		texts[i] = json.RawMessage(text)
	}
	return json.Marshal(texts)
}

func (f *Floats) UnmarshalJSON(text []byte) error {
	var texts []json.RawMessage
	if err := json.Unmarshal(text, &texts); err != nil {
		return err
	}
	*f = nil
	for _, text := range texts {
		v, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
		if err != nil {
			return err
		}
		*f = append(*f, v)
	}
	return nil
}

// equal counts NaN as equal to itself.
func (f Floats) equal(other Floats) bool {
	return slices.EqualFunc(f, other, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) })
}
