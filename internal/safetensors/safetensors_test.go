package safetensors

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/origo/origo/internal/ir"
)

func framed(header, body string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+body...)
}

var example = File{
	Metadata: map[string]string{"k": "v"},
	Tensors: map[string]Tensor{
		"b": {ir.Type{DType: ir.Int32, Shape: ir.Shape{}}, []byte("wxyz")},
		"a": {ir.Type{DType: ir.Float32, Shape: ir.Shape{2, 1}}, []byte("12345678")},
	},
}

var exampleBytes = framed(`{"__metadata__":{"k":"v"},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},`+
	`"b":{"dtype":"I32","shape":[],"data_offsets":[8,12]}}  `, "12345678wxyz")

func TestTheFormat(t *testing.T) {
	if got, err := example.Encode(); err != nil || !bytes.Equal(bytes.Join(got, nil), exampleBytes) {
		t.Errorf("encoded %q, %v; want %q", got, err, exampleBytes)
	}
	if got, err := Decode(exampleBytes); err != nil || !reflect.DeepEqual(got, example) {
		t.Errorf("decoded %v, %v", got, err)
	}
}

func TestRandomFilesComeBackWhole(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := File{Metadata: map[string]string{"<é\n": fmt.Sprint(seed)}, Tensors: map[string]Tensor{}}
		for i := range random.IntN(5) {
			tensor := Tensor{Type: ir.Type{DType: ir.DType(random.IntN(3)), Shape: ir.Shape{}}}
			for range random.IntN(4) {
				tensor.Shape = append(tensor.Shape, 1+random.IntN(4))
			}
			for range tensor.Bytes() {
				tensor.Data = append(tensor.Data, byte(random.Uint32()))
			}
			want.Tensors[fmt.Sprintf("%c\".%d", 'A'+random.IntN(900), i)] = tensor
		}
		parts, err := want.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(bytes.Join(parts, nil)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, %v; want %v", seed, got, err, want)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	for length := range len(exampleBytes) {
		if _, err := Decode(exampleBytes[:length]); err == nil {
			t.Errorf("a file cut to %d bytes was accepted", length)
		}
	}
	for header, want := range map[string]string{
		`{"a":{"dtype":"C64","shape":[1],"data_offsets":[0,8]}}`:                                                    `"C64"`,
		`{"a":{"dtype":"I8","shape":[8],"data_offsets":[0,8]},"b":{"dtype":"I8","shape":[8],"data_offsets":[0,8]}}`: "overlaps",
		`{"a":{"dtype":"F32","shape":[3],"data_offsets":[0,8]}}`:                                                    "do not match",
		`{"a":{"dtype":"F32","shape":[-1,-2],"data_offsets":[0,8]}}`:                                                "empty axis",
		`{"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}}`:                                "more than",
	} {
		if _, err := Decode(framed(header, "12345678")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", header, err, want)
		}
	}
}

func TestOtherFloatsBecomeFloat32(t *testing.T) {
	for _, c := range []struct {
		dtype, bytes string
		want         float32
	}{
		{"F16", "\x00\xc1", -2.5}, {"F16", "\x01\x00", 0x1p-24}, {"F16", "\xff\x7b", 65504}, {"F16", "\x00\x7c", float32(math.Inf(1))},
		{"BF16", "\x20\xc0", -2.5}, {"F64", "\x00\x00\x00\x00\x00\x00\x04\xc0", -2.5}, {"I64", "\xfe\xff\xff\xff\xff\xff\xff\xff", -2},
		{"I16", "\xfe\xff", -2}, {"I8", "\xfe", -2}, {"BOOL", "\x01", 1},
	} {
		file, err := Decode(framed(fmt.Sprintf(`{"a":{"dtype":%q,"shape":[1],"data_offsets":[0,%d]}}`, c.dtype, len(c.bytes)), c.bytes))
		if err != nil || math.Float32frombits(binary.LittleEndian.Uint32(file.Tensors["a"].Data)) != c.want {
			t.Errorf("%s %q: got %v, %v; want %v", c.dtype, c.bytes, file, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(exampleBytes)
	f.Fuzz(func(t *testing.T, raw []byte) {
		file, _ := Decode(raw)
		for name, tensor := range file.Tensors {
			if len(tensor.Data) != tensor.Bytes() {
				t.Errorf("%s is %v and has %d bytes", name, tensor.Type, len(tensor.Data))
			}
		}
	})
}
