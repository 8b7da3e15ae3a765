package onnx

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/origo/origo/internal/onnxpb"
)

// The limits of a file. Its size is protobuf's own limit. Two bytes of a file can become
// a message of 300, so it is the number of records that bounds the memory.
const (
	maxFileBytes = math.MaxInt32
	maxMessages  = 1 << 20
	maxFields    = 1 << 23
	maxNesting   = 64
)

var errMalformed = errors.New("is not an ONNX model, or is damaged or cut short")

// decode parses a file, after a pass that refuses a cut or an oversized one without holding it in memory.
func decode(file io.ReaderAt, size int64) (*onnxpb.ModelProto, error) {
	if size > maxFileBytes {
		return nil, errors.New("is larger than the 2 GiB that an ONNX file can be: save the weights as external data")
	}
	model := new(onnxpb.ModelProto)
	s := scanner{file: file, size: size, buffer: bufio.NewReader(io.NewSectionReader(file, 0, size))}
	if err := s.message(model.ProtoReflect().Descriptor(), size, 0); err != nil {
		return nil, err
	}
	contents := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, size), contents); err != nil {
		return nil, err
	}
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(contents, model); err != nil {
		return nil, errMalformed
	}
	return model, nil
}

// A scanner walks the records of a protobuf file, and skips their contents.
type scanner struct {
	file             io.ReaderAt
	buffer           *bufio.Reader
	at, size         int64
	messages, fields int
}

func (s *scanner) ReadByte() (byte, error) {
	s.at++
	return s.buffer.ReadByte()
}

func (s *scanner) skip(bytes int64) {
	s.at += bytes
	if bytes <= int64(s.buffer.Buffered()) {
		_, _ = s.buffer.Discard(int(bytes)) // they are there
		return
	}
	s.buffer.Reset(io.NewSectionReader(s.file, s.at, s.size-s.at))
}

func (s *scanner) message(kind protoreflect.MessageDescriptor, end int64, depth int) error {
	s.messages++
	for s.at < end && s.messages <= maxMessages && s.fields <= maxFields && depth <= maxNesting {
		s.fields++
		start := s.at
		number, length, ok := s.header()
		if !ok || s.at > end || length > uint64(end-s.at) {
			return fmt.Errorf("%w, at byte %d", errMalformed, start)
		}
		field := kind.Fields().ByNumber(number)
		if field == nil || field.Message() == nil {
			s.skip(int64(length))
		} else if err := s.message(field.Message(), s.at+int64(length), depth+1); err != nil {
			return err
		}
	}
	if s.at < end {
		return fmt.Errorf("is over the limit of %d messages, %d fields or %d levels of nesting", maxMessages, maxFields, maxNesting)
	}
	return nil
}

// header reads the start of a field, and gives the number of bytes that are left of it.
func (s *scanner) header() (number protowire.Number, length uint64, ok bool) {
	tag, err := binary.ReadUvarint(s)
	number, wireType := protowire.DecodeTag(tag)
	if err != nil || !number.IsValid() {
		return 0, 0, false
	}
	switch wireType {
	case protowire.VarintType:
		_, err = binary.ReadUvarint(s)
	case protowire.BytesType:
		length, err = binary.ReadUvarint(s)
	case protowire.Fixed32Type:
		length = 4
	case protowire.Fixed64Type:
		length = 8
	default:
		return 0, 0, false
	}
	return number, length, err == nil
}
