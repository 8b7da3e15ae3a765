package main

import (
	"strings"
	"testing"
)

func TestAMisspeltModelOrSettingGetsASuggestion(t *testing.T) {
	workspace(t)
	const set = "train dbn --data photos --set "
	for line, want := range map[string]string{
		"train lsmt": "lstm?", "train LeNet": "lenet?", "train atuo": "auto?", "models vgg": "vgg11 or vgg16 or vgg19?",
		"train xgboost": "", "models auto": "",
		set + "hiden=3": "hidden?", set + "image_size=8": "image-size?", set + "pretrain.lrr=1": "pretrain.lr?", set + "colour=1": "",
	} {
		got := origoIn(t.Context(), line)
		if _, guess, _ := strings.Cut(got.stderr, "did you mean "); got.status != exitBadInput || strings.TrimSpace(guess) != want {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
}
