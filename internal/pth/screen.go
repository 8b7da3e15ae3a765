package pth

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// The unpickler allocates whatever length a file claims, and lets a small file repeat large
// work. So it is given a copy of the pickle that is within these limits.
const (
	maxOpcodes     = 1 << 19
	maxPickleBytes = 1 << 26
	// maxStringBytes is beyond any tensor's name. A longer string is of no use, and becomes None.
	maxStringBytes = 255
)

// The binary opcodes of Python's pickletools, by the bytes of their argument, or of its length.
var (
	fixedArguments   = map[int]string{0: "(.012NQR]})abdelstu\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x93\x94", 1: "Khq\x80", 2: "M", 4: "Jjr", 8: "G\x95"}
	countedArguments = map[int]string{1: "CU\x8a\x8c", 4: "BTX\x8b", 8: "\x8d\x8e\x96"}
)

const (
	opStop   = '.'
	opPop    = '0'
	opNone   = 'N'
	opBuild  = 'b'
	opGlobal = 'c'
	opFrame  = '\x95'
)

var errTooLarge = fmt.Errorf("its pickle has more than %d opcodes or %d MiB, which no state dict needs", maxOpcodes, maxPickleBytes>>20)

// screen copies one pickle, without what a state dict has no use for.
func screen(r *bufio.Reader) ([]byte, error) {
	s := screener{r: r, left: maxPickleBytes}
	for range maxOpcodes {
		op, err := r.ReadByte()
		if err == nil {
			err = s.copy(op)
		}
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errCut
		case err != nil:
			return nil, err
		case op == opStop:
			return s.out, nil
		}
	}
	return nil, errTooLarge
}

type screener struct {
	r    *bufio.Reader
	out  []byte
	left uint64 // of the bytes that strings and names may take
}

func widthOf(op byte, table map[int]string) (int, bool) {
	for width, ops := range table {
		if strings.IndexByte(ops, op) >= 0 {
			return width, true
		}
	}
	return 0, false
}

func (s *screener) copy(op byte) error {
	if op == opGlobal {
		return s.copyGlobal()
	}
	if width, ok := widthOf(op, countedArguments); ok {
		return s.copyCounted(op, width)
	}
	width, ok := widthOf(op, fixedArguments)
	switch {
	case !ok:
		return fmt.Errorf("%w: its pickle has the opcode %#x", errMalformed, op)
	case op == opFrame: // only a hint for buffering
		_, err := s.r.Discard(width)
		return err
	case op == opBuild: // no object's state is needed
		op = opPop
	}
	return s.emit(op, width)
}

// emit copies an opcode, and the next bytes as its argument.
func (s *screener) emit(op byte, length int) error {
	argument, err := s.r.Peek(length)
	if err != nil {
		return err
	}
	s.out = append(append(s.out, op), argument...)
	_, err = s.r.Discard(length)
	return err
}

func (s *screener) spend(length uint64) error {
	if length > s.left {
		return errTooLarge
	}
	s.left -= length
	return nil
}

func (s *screener) copyCounted(op byte, width int) error {
	count, err := s.r.Peek(width)
	if err != nil {
		return err
	}
	var padded [8]byte
	copy(padded[:], count)
	length := binary.LittleEndian.Uint64(padded[:])
	if err := s.spend(length); err != nil {
		return err
	}
	if length <= maxStringBytes {
		return s.emit(op, width+int(length))
	}
	s.out = append(s.out, opNone)
	_, err = s.r.Discard(width + int(length))
	return err
}

// copyGlobal puts a mark before the module's name. The unpickler would answer for
// OrderedDict itself, and refuse the form that Python 2 gave it.
func (s *screener) copyGlobal() error {
	s.out = append(s.out, opGlobal, globalMark[0])
	for range 2 {
		line, err := s.r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return errMalformed
		}
		if err := errors.Join(err, s.spend(uint64(len(line)))); err != nil {
			return err
		}
		s.out = append(s.out, line...)
	}
	return nil
}

const globalMark = "."
