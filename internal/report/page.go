// Package report draws a training run as one web page, which has no script and
// loads nothing. A [Run] assembles it from plain data and a small interface of the net.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/origo/origo/engine/metric"
)

// State is how far a run has come. A page that is [Running] reloads itself.
type State string

// The states of a run.
const (
	Running     State = "running"
	Interrupted State = "interrupted"
	Failed      State = "failed"
	Finished    State = "finished"
)

// Page is all that a report shows. Every string in it stays text.
type Page struct {
	Model   string
	State   State
	Updated time.Time
	// Steps and Parameters are those of the whole model.
	Steps, Parameters int
	Device            string
	// Metrics describes the names in the phases' histories.
	Metrics metric.Table
	Results []Result
	// Verdict says where the model does not beat the baseline, and Notes explain the results.
	Verdict string
	Notes   []string
	Phases  []Phase
	// Figures follow the curves, in order.
	Figures []Figure
	// Problems say why something is missing.
	Problems []string
	// Facts describe the data and the settings.
	Facts []Fact
}

// Result is a metric on a set, such as "error" on "test".
type Result struct {
	Set string
	metric.Result
}

// Fact is a named piece of text.
type Fact struct{ Name, Value string }

// Phase is the recipe and the history of a stretch of training.
type Phase struct {
	Name string
	// Steps, if set, is the length in place of Epochs.
	Epochs, Steps, Batch int
	Optimizer            string
	// History holds the metrics of each finished epoch, named as [ResultsOf] expects.
	History []map[string]float64
	// BestEpoch, from 1, is the one whose weights early stopping keeps.
	BestEpoch int
}

// Figure is a section of the page. A caller may fill one with pictures or text;
// [Classification], [Regression], [Transduction] and [Attention] make the other kinds.
type Figure struct {
	Title, Caption string
	Pictures       []Picture
	Text           string
	Charts         []chart
	Matrix         *matrix
	Maps           []attentionMap
	Table          *table
}

// table is rows of text under headings.
type table struct {
	Headings []string
	Rows     [][]string
}

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"count": Count, "percent": percent, "words": metric.Title, "abridged": abridged,
		"curves": curves, "progress": progress, "recipe": recipe, "dataURL": dataURL,
	}).Parse(layout))
)

// HTML draws the page.
func (p Page) HTML() ([]byte, error) {
	var html bytes.Buffer
	err := pageTemplate.Execute(&html, p)
	return html.Bytes(), err
}

func (p Phase) length() string {
	if p.Steps > 0 {
		return counted(p.Steps, "step")
	}
	return counted(p.Epochs, "epoch")
}

func progress(phases []Phase) string {
	for _, p := range slices.Backward(phases) {
		if len(p.History) > 0 {
			return fmt.Sprintf("after epoch %d of %s (%s)", len(p.History), p.Name, p.length())
		}
	}
	return "in the first epoch"
}

func recipe(phases []Phase) *table {
	t := &table{Headings: []string{"phase", "length", "batch", "optimizer"}}
	for _, p := range phases {
		t.Rows = append(t.Rows, []string{p.Name, p.length(), Count(p.Batch), p.Optimizer})
	}
	return t
}
