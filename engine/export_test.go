package engine_test

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestEveryOpExportsAlikeWithAndWithoutItsSource(t *testing.T) {
	idle := func(*engine.Step) []engine.Update { return nil }
	net := train(t, engine.Model{Predict: everyOp, Phases: []engine.Phase{{Rule: idle}}}, quadrants(4), engine.Options{})
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	loaded := must(engine.Load(testdevice.Open(t), path))
	defer loaded.Close()

	var fromSource, fromFile bytes.Buffer
	must(0, errors.Join(net.ExportONNX(&fromSource), loaded.ExportONNX(&fromFile)))
	if fromSource.Len() < 4*net.Info().Parameters || !bytes.Equal(fromSource.Bytes(), fromFile.Bytes()) {
		t.Errorf("%d parameters make files of %d and %d bytes", net.Info().Parameters, fromSource.Len(), fromFile.Len())
	}

	reader, writer := io.Pipe()
	must(0, reader.Close())
	if err := net.ExportONNX(writer); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing to a closed pipe gave %v", err)
	}
}
