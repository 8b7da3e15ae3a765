package data_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/data/testdata/fasta"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models"
)

func writeText(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// The steps are those of origo train auto, eval and predict.
func TestANewKindIsAPackageAndALine(t *testing.T) {
	var genes strings.Builder
	for i := range 40 {
		fmt.Fprintf(&genes, ">gene%d warm\nGCGCGCGCAT\n%s\n", i, strings.Repeat("GC", i))
		fmt.Fprintf(&genes, ">gene%d cold\nATATATATGC\n%s\n", i, strings.Repeat("AT", i))
	}
	path := writeText(t, "genes.fasta", genes.String())
	unseen := []string{writeText(t, "new.fasta", ">first\nGGCGCCGCGCGCAT\n>second\nATATTAATATATGC\n")}
	var schema data.Schema

	t.Run("with the line", func(t *testing.T) {
		data.AddCodec(t, fasta.Codec{})
		train, test, err := data.Load(t.Context(), path, data.Options{Kinds: data.AllKinds(), HoldOut: true})
		must(0, err)
		name, _ := models.Suggest(train)
		model := must(models.New(name, train, map[string]string{"steps": "80", "hidden": "8", "lr": "0.05"}))
		dir := t.TempDir()
		must(engine.Train(t.Context(), testdevice.CPU(t, 1), model, train, engine.Options{Dir: dir})).Close()
		net := must(engine.Load(testdevice.CPU(t, 1), dir))
		defer net.Close()
		schema = net.Info().Schema

		_, again, err := data.Load(t.Context(), path, data.Options{Schema: &schema, HoldOut: true})
		must(0, err)
		measures := must(net.Evaluate(t.Context(), again))
		if again.Len() != 16 || !slices.Equal(again.Inputs.Float32s(), test.Inputs.Float32s()) || measures["error"] != 0 {
			t.Errorf("%d test items measure %v", again.Len(), measures)
		}
		inputs, names, err := data.ReadInputs(t.Context(), schema, unseen, data.Options{})
		must(0, err)
		scores := must(net.Predict(inputs.Inputs)).Float32s()
		if fmt.Sprint(names, schema.Classes) != "[first second] [cold warm]" || scores[0] >= scores[1] || scores[2] <= scores[3] {
			t.Errorf("%v get the scores %v for %v", names, scores, schema.Classes)
		}
		_, _, err = data.ReadInputs(t.Context(), schema, []string{writeText(t, "t.csv", "a,b\n1,2\n3,4\n")}, data.Options{})
		wantError(t, err, "holds table, but the model takes DNA")
	})

	_, _, err := data.ReadInputs(t.Context(), schema, unseen, data.Options{})
	wantError(t, err, `the model takes "DNA", which this version of origo does not read`)
}
