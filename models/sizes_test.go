package models_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models"
)

// Patience and the keys of phases, which have a dot, ask for time and not for memory.
func TestEveryAbsurdSizeIsRefused(t *testing.T) {
	set, sizes := testset.Images(3, 6, 1), 0
	set.Kind = "" // which every model takes
	for _, model := range models.List() {
		for _, setting := range model.Settings {
			first, _, _ := strings.Cut(setting.Default, ",")
			if _, err := strconv.ParseFloat(first, 64); err != nil || strings.Contains(setting.Key, ".") || setting.Key == "patience" {
				continue
			}
			// A fraction, whose default may be whole too, is refused at 1e39.
			refusal := func(value string) string {
				_, err := models.New(model.Name, set, map[string]string{setting.Key: value})
				if !fault.IsInput(err) {
					return ""
				}
				return err.Error()
			}
			if strings.Contains(refusal("1e39"), "finite") && strings.Contains(refusal("NaN"), "finite") {
				continue
			}
			sizes++
			if got := refusal("1000000000"); !strings.Contains(got, setting.Key+" is 1000000000, which is too large") {
				t.Errorf("%s with %s=1000000000 gave %q", model.Name, setting.Key, got)
			}
		}
	}
	for model, setting := range map[string]string{"lstm": "layers=2000", "rbm": "k=20000", "mlp": "hidden=8,2000000"} {
		key, value, _ := strings.Cut(setting, "=")
		if _, err := models.New(model, set, map[string]string{key: value}); !fault.IsInput(err) || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s with %s gave %v", model, setting, err)
		}
	}
	if sizes < 50 {
		t.Errorf("only %d settings were tried", sizes)
	}
}
