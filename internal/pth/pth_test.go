package pth

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/internal/safetensors"
)

// Files that PyTorch itself writes are tested in interop. These functions write pickles by hand.

func text(s string) string {
	return "X" + string(binary.LittleEndian.AppendUint32(nil, uint32(len(s)))) + s
}

func ints(list ...int) (pickled string) {
	for _, n := range list {
		pickled += "\x8a\x08" + string(binary.LittleEndian.AppendUint64(nil, uint64(n)))
	}
	return pickled
}

// tensorOf is a view of the storage "0", of so many bytes.
func tensorOf(length, offset int, shape, stride []int) string {
	id := "(" + text("storage") + "ctorch\nByteStorage\n" + text("0") + text("cpu") + ints(length) + "tQ"
	return "ctorch._utils\n_rebuild_tensor_v2\n(" + id + ints(offset) + "(" + ints(shape...) + "t(" + ints(stride...) + "ttR"
}

func dictOf(tensor string) string { return "}" + text("w") + tensor + "s." }

func archiveOf(t testing.TB, pickled, stored string) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, contents := range map[string]string{"a/data.pkl": pickled, "a/data/0": stored} {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write([]byte(contents))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func legacyOf(pickled string) []byte {
	return []byte("\x80\x02" + legacyMagic + ".N.}." + pickled + "]" + text("0") + "a.\x06\x00\x00\x00\x00\x00\x00\x00abcdef")
}

func read(file []byte) (map[string]safetensors.Tensor, error) {
	return Read(bytes.NewReader(file), int64(len(file)))
}

var transposed = tensorOf(6, 1, []int{2, 2}, []int{1, 3})

func TestAViewIsGathered(t *testing.T) {
	python2 := "ccollections\nOrderedDict\n]](" + text("w") + transposed + "ea\x85R."
	for _, file := range [][]byte{archiveOf(t, dictOf(transposed), "abcdef"), legacyOf(dictOf(transposed)), legacyOf(python2)} {
		if got, err := read(file); err != nil || !Recognises(file) || string(got["w"].Data) != "becf" {
			t.Errorf("%q: got %v, %v", file, got, err)
		}
		for length := range len(file) {
			if _, err := read(file[:length]); err == nil {
				t.Errorf("a file cut to %d of %d bytes was accepted", length, len(file))
			}
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	one := []int{1}
	for i, c := range []struct{ pickled, want string }{
		{"\x8e\x00\x00\x00\x00\x00\x01\x00\x00", "more than"},
		{strings.Repeat("(", maxOpcodes), "more than"},
		{"X\xff\xff\x00\x00short", "cut short"},
		{"\xff", "opcode 0xff"},
		{"\x8a\x00.", "not as torch.save writes"},
		{"cos\nsystem\n" + text("exit") + "\x85R.", "holds no dict"},
		{"}q\x00" + text("model") + "h\x00s.", `the keys ["model"]`},
		{dictOf(tensorOf(6, 6, one, one)), "outside its storage"},
		{dictOf(tensorOf(6, -1, one, one)), "outside its storage"},
		{dictOf(tensorOf(6, 0, []int{5}, []int{1 << 62})), "outside its storage"},
		{dictOf(tensorOf(6, 0, []int{1 << 30}, []int{0})), "times the file's size"},
		{dictOf(tensorOf(1<<30, 0, one, one)), "times the file's size"},
		{dictOf(tensorOf(1<<40, 0, one, one)), "the most is"},
		{dictOf(tensorOf(6, 0, []int{1 << 32, 1 << 32}, []int{0, 0})), "more than"},
		{dictOf(tensorOf(7, 0, one, one)), "cut short"},
		{dictOf(tensorOf(5, 0, one, one)), "does not match"},
	} {
		if _, err := read(archiveOf(t, c.pickled, "abcdef")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestYuNetsCheckpoint(t *testing.T) {
	if os.Getenv("ORIGO_DATA") == "" {
		t.Skip("ORIGO_DATA names no folder with the pretrained models")
	}
	file, err := os.ReadFile(filepath.Join(os.Getenv("ORIGO_DATA"), "pretrained", "yunet", "yunet_n.pth"))
	if err != nil {
		t.Fatal(err)
	}
	tensors, err := read(file)
	if err != nil {
		t.Fatal(err)
	}
	// These are torch.load's.
	first := tensors["backbone.model0.conv1.weight"]
	if len(tensors) != 208 || !slices.Equal(first.Shape, []int{16, 3, 3, 3}) || fmt.Sprintf("%x", first.Data[:8]) != "62dac03cff360dbf" {
		t.Errorf("got %d tensors, and the first is %v", len(tensors), first)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(legacyOf(dictOf(transposed)))
	f.Add(archiveOf(f, dictOf(transposed), "abcdef"))
	f.Fuzz(func(t *testing.T, file []byte) {
		tensors, _ := read(file)
		for name, tensor := range tensors {
			if len(tensor.Data) != tensor.Bytes() {
				t.Errorf("%q is %v and has %d bytes", name, tensor.Type, len(tensor.Data))
			}
		}
	})
}
