package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/origo/origo/device"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestItLearnsFromBothInputsAndTheCommandPredicts(t *testing.T) {
	dir := t.TempDir()
	run := filepath.Join(dir, "run")
	db := must(openParcels(filepath.Join(dir, "parcels.db")))
	defer func() { must(0, db.Close()) }()
	cpu := must(device.Open("cpu", device.Options{}))
	defer func() { must(0, cpu.Close()) }()
	measures := must(train(t.Context(), cpu, db, run))
	// Either input alone leaves about half wrong.
	if wrong, ok := measures["error"]; !ok || wrong > 0.08 {
		t.Errorf("the measures are %v", measures)
	}

	random := rand.New(rand.NewPCG(2, 0))
	for name, content := range map[string][]byte{
		"fragile.png": must(photograph(true, random)),
		"sturdy.png":  must(photograph(false, random)),
		"new.csv":     []byte("photo,kg,cm\nsturdy.png,2,30\nsturdy.png,18,80\nfragile.png,2,30\nfragile.png,18,80\n"),
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	predict := exec.CommandContext(t.Context(), "go", "run", "-C", "../..", "./cmd/origo", "predict", run, filepath.Join(dir, "new.csv"))
	predict.Stderr = os.Stderr
	printed := string(must(predict.Output()))
	for i, want := range []string{"#0,bike,", "#1,van,", "#2,careful bike,", "#3,careful van,"} {
		if !strings.Contains(printed, want) {
			t.Errorf("parcel %d is misrouted:\n%s", i, printed)
		}
	}
}
