package data

import (
	"bytes"
	"path/filepath"
	"testing"

	"gorgonia.org/tensor"
)

var parcels = Schema{Kind: Records, Classes: []string{"air", "sea"}, Named: []Field{
	{Name: "photo", DType: "uint8", Shape: []int{1, 2, 1}},
	{Name: "size", DType: "float32", Shape: []int{2}, Columns: []string{"kg", "cm"}},
	{Name: "id", DType: "int32"},
	{Name: "route", DType: "int32", Target: true, Classes: []string{"air", "sea"}},
}}

func parcelArrays() tree {
	return tree{
		"photo.npy": npy("|u1", []uint8{9, 9, 200, 200}, 2, 1, 2),
		"size.npy":  npy("<f4", []float32{1.5, 20, 3, 40.25}, 2, 2),
		"id.npy":    npy("<i8", []int64{16777217, -5}, 2),
		"route.npy": npy("|S3", []byte("seaair"), 2),
	}
}

func parcelFiles(t *testing.T, name string, content []byte) tree {
	return tree{name: content, "a.png": greyPNG(t, 2, 1, 9), "in/b.png": greyPNG(t, 8, 4, 200)}
}

func TestNamedFieldsComeFromArraysAndTables(t *testing.T) {
	for name, content := range map[string][]byte{
		"p.npz":        parcelArrays().zip(t),
		"columns.csv":  []byte("photo,kg,cm,id,route\na.png,1.5,20,16777217,sea\nin/b.png,3,40.25,-5,air\n"),
		"european.csv": []byte("\ufeffParcels\r\n\r\nRoute;ID;note;cm;kg;Photo\r\nsea;16777217;x;20;1,5;a.png\r\nair;-5;y;40,25;3;in\\b.png\r\n"),
		"lists.csv":    []byte("photo,size,id,route\na.png,\"[1.5, 20]\",16777217,sea\nin/b.png,3 40.25,-5,air\n"),
	} {
		files := parcelFiles(t, name, content)
		labelled, _ := files.load(t, name, Options{Schema: &parcels})
		equal(t, name, labelled.Targets.Int32s(), 1, 0)
		inputs, names, err := ReadInputs(t.Context(), parcels, []string{filepath.Join(files.write(t), name)}, Options{Memory: 1})
		check(t, err)
		equal(t, name, []string{filepath.Base(names[1])}, name+"#1")
		for _, got := range []Fields{readAll(t, labelled), readAll(t, inputs)} {
			equal(t, name, got["photo"].Uint8s(), 9, 9, 200, 200)
			equal(t, name, got["photo"].Shape(), 2, 1, 2, 1)
			equal(t, name, got["size"].Float32s(), 1.5, 20, 3, 40.25)
			equal(t, name, got["id"].Int32s(), 16777217, -5)
		}
	}
}

func TestBrokenNamedFields(t *testing.T) {
	opts := Options{Schema: &parcels}
	for _, c := range []struct {
		member  string
		content []byte
		want    string
	}{
		{"id.npy", nil, `no array named "id"`},
		{"id.npy", npy("<i8", []int64{1, 1 << 31}, 2), "item 1: the value is 2147483648"},
		{"id.npy", npy("<f4", []float32{1, 1.5}, 2), "must be a whole number"},
		{"id.npy", npy("<i8", []int64{1}, 1), `"id" has 1 items, and "photo" has 2`},
		{"size.npy", npy("<f4", make([]float32, 6), 2, 3), "the model takes [2]"},
		{"photo.npy", npy("<f4", []float32{0, 1, 1, 0}, 2, 2), "from 0 to 255"},
		{"photo.npy", npy("|b1", []uint8{0, 1, 1, 0}, 2, 2), "from 0 to 255"},
		{"route.npy", npy("|S3", []byte("seabus"), 2), `"bus"`},
	} {
		arrays := parcelArrays()
		arrays[c.member] = c.content
		if c.content == nil {
			delete(arrays, c.member)
		}
		tree{"p.npz": arrays.zip(t)}.refuse(t, "p.npz", opts, c.want)
	}
	for _, source := range []string{"a.png", "in"} {
		parcelFiles(t, "p.csv", nil).refuse(t, source, opts, `takes the fields ["photo" "size" "id" "route"]`)
	}
	for table, want := range map[string]string{
		"photo,kg,id,route\na.png,1,2,sea\n":         `"cm"`,
		"photo,kg,cm,id,route\na.png,1,,2,sea\n":     "the value is missing",
		"photo,kg,cm,id,route\nnone.png,1,2,3,sea\n": "Options.SkipBroken",
		"photo,size,id,route\na.png,1 2 3,2,sea\n":   "the field's 2 numbers",
	} {
		parcelFiles(t, "p.csv", []byte(table)).refuse(t, "p.csv", opts, want)
	}
}

func TestArraysAreWrittenAsNumPyWritesThem(t *testing.T) {
	var file bytes.Buffer
	check(t, WriteArrays(&file, Fields{
		"ids":  tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]int64{-16777217, 3})),
		"mask": tensor.New(tensor.WithShape(1), tensor.WithBacking([]bool{true})),
	}))
	for _, want := range []string{"{'descr': '<i8', 'fortran_order': False, 'shape': (1,2,), }", "\n\xff\xff\xff\xfe\xff\xff\xff\xff\x03\x00"} {
		if !bytes.Contains(file.Bytes(), []byte(want)) {
			t.Errorf("the file lacks %q", want)
		}
	}
	path := filepath.Join(tree{"a.npz": file.Bytes()}.write(t), "a.npz")
	got, err := ReadArrays(t.Context(), path, []Field{{Name: "ids", DType: "int32"}, {Name: "mask", DType: "float32"}})
	check(t, err)
	equal(t, "ids", got["ids"].Int32s(), -16777217, 3)
	equal(t, "mask", got["mask"].Float32s(), 1)
	if !WroteArrays(file.Bytes()) || WroteArrays(parcelArrays().zip(t)) {
		t.Error("origo's own archives are not told from others")
	}
}

func TestAnArraysNameKeepsItsSlashes(t *testing.T) {
	names := []string{"data_0", "gpu_0/data_0", "gpu_1/data_0", "/fc/Gemm_output_0", "a//b.1"}
	arrays := Fields{}
	for i, name := range names {
		arrays[name] = tensor.New(tensor.WithShape(1), tensor.WithBacking([]int32{int32(i)}))
	}
	var file bytes.Buffer
	check(t, WriteArrays(&file, arrays))
	path := filepath.Join(tree{"a.npz": file.Bytes()}.write(t), "a.npz")
	for i, name := range names {
		got, err := ReadArrays(t.Context(), path, []Field{{Name: name, DType: "int32"}})
		check(t, err)
		equal(t, name, got[name].Int32s(), int32(i))
	}
}
