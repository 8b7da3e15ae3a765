package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// wantJSONLikeCSV compares each cell of a prediction's CSV with the same command's JSON.
func wantJSONLikeCSV(t *testing.T, line string) {
	t.Helper()
	rows := predictions(t, line)
	lines := slices.Collect(strings.Lines(origo(t, line+" --json")))
	if len(lines) != len(rows)-1 {
		t.Fatalf("%s: %d lines for %d rows", line, len(lines), len(rows)-1)
	}
	for i, text := range lines {
		entry := parse[map[string]json.RawMessage](t, text)
		if entry["probabilities"] != nil {
			for class, p := range parse[map[string]json.RawMessage](t, string(entry["probabilities"])) {
				entry["p_"+class] = p
			}
		}
		for j, heading := range rows[0] {
			got, want := string(entry[heading]), strings.TrimPrefix(rows[1+i][j], "'")
			switch {
			case strings.HasPrefix(got, `"`):
				got = parse[string](t, got)
			case got != "":
				got, want = fmt.Sprintf("%.6g", float32(number(t, got))), fmt.Sprintf("%.6g", float32(number(t, want)))
			}
			if got != want {
				t.Errorf("%s: %s is %q in JSON and %q in CSV", line, heading, got, want)
			}
		}
	}
}

// piped runs a command with a file's bytes coming through a pipe.
func piped(t *testing.T, path, line string) outcome {
	t.Helper()
	contents := readAll(t, path)
	r, w, err := os.Pipe()
	check(t, err)
	go func() {
		_, _ = w.Write(contents) // the command need not read it
		_ = w.Close()
	}()
	former := os.Stdin
	os.Stdin = r
	defer func() {
		os.Stdin = former
		check(t, r.Close())
	}()
	return origoIn(t.Context(), line)
}

func TestJSONAndStandardInputGiveWhatCSVAndAFileDo(t *testing.T) {
	workspace(t)
	check(t, os.WriteFile("xor.csv", []byte("a,b,y\n"+strings.Repeat("0,0,0.5\n0,1,1\n1,0,2\n1,1,0\n", 9)), 0o666))
	for i, c := range []struct{ training, input string }{
		{"mlp --data photos", "photos/=middle/1.png"},
		{"mlp --data xor.csv --target y --target-as number", "xor.csv"},
		{"gru --data text.txt --set window=8", "text.txt"},
	} {
		origo(t, fmt.Sprintf("train %s --steps 2 --set hidden=4 --device cpu --threads 1 --out run%d", c.training, i))
		predict := fmt.Sprintf("predict run%d --device cpu --threads 1 ", i)
		wantJSONLikeCSV(t, predict+c.input)
		want := strings.ReplaceAll(origo(t, predict+c.input), c.input, "stdin")
		if got := piped(t, c.input, predict+"-"); got.status != 0 || got.stdout != want {
			t.Errorf("%s: got %+v, want %q", c.input, got, want)
		}
		if got := piped(t, os.DevNull, predict+"-"); i < 2 && (got.status != exitBadInput || !strings.Contains(got.stderr, "stdin")) {
			t.Errorf("%s: an empty input gives %+v", c.training, got)
		}
	}
	if got := piped(t, "xor.csv", "predict run1 - -"); got.status != exitBadInput || !strings.Contains(got.stderr, "only once") {
		t.Errorf("got %+v", got)
	}
}

func TestNamedValuesAreNestedInJSON(t *testing.T) {
	saveOrders(t, orderFields, threeOutputs)
	for flags, want := range map[string]string{
		"":                 `{"input":"stdin#0","prediction":{"order":16777217,"shape":[200,0],"total":400}}`,
		"--output doubled": `{"input":"stdin#0","prediction":{"doubled":[400,0]}}`,
	} {
		if got := piped(t, "orders.npz", "predict m.safetensors - --device cpu --json "+flags); !strings.HasPrefix(got.stdout, want+"\n") {
			t.Errorf("%q: got %+v", flags, got)
		}
	}
	if got := piped(t, "orders.npz", "predict m.safetensors - --device cpu --raw out.npz"); got.status != 0 || !strings.Contains(got.stderr, "total is float32[2]") {
		t.Errorf("--raw: got %+v", got)
	}
}
