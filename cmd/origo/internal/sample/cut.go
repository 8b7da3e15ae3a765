//go:build ignore

// Cut writes the sample: the first images of each class of Fashion-MNIST, in
// their order there. The counts keep it within 4,000,000 bytes.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/origo/origo/data"
)

func main() {
	from := flag.String("from", "/usr/share/datasets/fashion-mnist", "the whole set, as Debian's dataset-fashion-mnist installs it")
	flag.Parse()
	train, test, err := data.Load(context.Background(), *from, data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(cut("train", train, 700), cut("test", test, 200)); err != nil {
		log.Fatal(err)
	}
}

func cut(part string, set *data.Set, perClass int) error {
	const side = 28
	var images, labels []byte
	taken := map[int32]int{}
	for i, label := range set.Targets.Int32s() {
		taken[label]++
		if taken[label] <= perClass {
			images = append(images, set.Inputs.Uint8s()[i*side*side:][:side*side]...)
			labels = append(labels, byte(label))
		}
	}
	return errors.Join(
		writeIDX("fashion-mnist/"+part+"-images-idx3-ubyte.gz", images, len(labels), side, side),
		writeIDX("fashion-mnist/"+part+"-labels-idx1-ubyte.gz", labels, len(labels)))
}

func writeIDX(path string, elements []byte, shape ...int) error {
	content := []byte{0, 0, 0x08, byte(len(shape))}
	for _, size := range shape {
		content = binary.BigEndian.AppendUint32(content, uint32(size))
	}
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	_, err = w.Write(append(content, elements...))
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
