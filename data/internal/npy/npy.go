package npy

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// An npy file is a magic, two version bytes, the little-endian length of a
// header, the header as a Python dict, and the elements.

// maxRank is NumPy's own limit.
const maxRank = 64

var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)(\w)(\d*)[^'"]*['"]|\[)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`) // Python 2 wrote 3L
	digits     = regexp.MustCompile(`\d+`)
)

// An Array is the content of an npy file, in row-major order.
type Array struct {
	Name      string // for messages
	Shape     []int
	kind      byte // NumPy's: b, i, u, f, or S and U for strings
	size      int  // of an element, in bytes
	order     binary.ByteOrder
	Elements  []byte
	isFortran bool // as the file has it
}

func isNPY(content []byte) bool { return bytes.HasPrefix(content, []byte(files.NPYMagic)) }

// Read reads an npy file that holds items along its first axis.
func Read(f files.File) (Array, error) {
	a, err := ReadAnyShape(f)
	if err == nil && !a.HasItems() {
		return Array{}, fault.Inputf("%s: an array of shape %v holds no items", a.Name, a.Shape)
	}
	return a, err
}

// HasItems is false for a scalar, and for an empty array.
func (a Array) HasItems() bool { return len(a.Shape) > 0 && len(a.Elements) > 0 }

// ReadAnyShape also reads a scalar or an empty array.
func ReadAnyShape(f files.File) (Array, error) {
	content, err := f.Read()
	if err != nil {
		return Array{}, err
	}
	return parseNPY(f.Name, content)
}

func parseNPY(name string, content []byte) (Array, error) {
	a, err := parseHeader(name, content)
	if err != nil {
		return Array{}, err
	}
	claimed := float64(a.size) // a float cannot wrap around
	for _, length := range a.Shape {
		claimed *= float64(length)
	}
	if claimed != float64(len(a.Elements)) {
		return Array{}, fault.Inputf("%s: the npy header claims shape %v, or %.0f bytes, but %d follow it; copy or save the file again",
			name, a.Shape, claimed, len(a.Elements))
	}
	if a.isFortran && a.HasItems() { // which is row-major with the axes reversed
		slices.Reverse(a.Shape)
		axes := make([]int, len(a.Shape))
		for i := range axes {
			axes[i] = len(axes) - 1 - i
		}
		a = a.transpose(axes...)
	}
	return a, nil
}

// parseHeader needs only the start of a file.
func parseHeader(name string, content []byte) (Array, error) {
	header, elements, err := splitNPY(name, content)
	if err != nil {
		return Array{}, err
	}
	descr := npyDescr.FindStringSubmatch(header)
	fortran := npyFortran.FindStringSubmatch(header)
	shape := npyShape.FindStringSubmatch(header)
	if descr == nil || fortran == nil || shape == nil {
		return Array{}, fault.Inputf("%s: the npy header is damaged: %.100q", name, header)
	}
	a := Array{Name: name, order: binary.LittleEndian, Elements: elements, isFortran: fortran[1] == "True"}
	if descr[1] == ">" {
		a.order = binary.BigEndian
	}
	if err := a.setType(descr[2], descr[3]); err != nil {
		return Array{}, err
	}
	for _, numeral := range digits.FindAllString(shape[1], maxRank+1) {
		length, _ := strconv.Atoi(numeral) // the largest int, if it overflows
		a.Shape = append(a.Shape, length)
	}
	if len(a.Shape) > maxRank {
		return Array{}, fault.Inputf("%s: the shape (%.100s) has more than %d axes", name, shape[1], maxRank)
	}
	return a, nil
}

func splitNPY(name string, content []byte) (header string, elements []byte, err error) {
	if !isNPY(content) {
		return "", nil, fault.Inputf("%s: does not start with an npy header; save it with numpy.save", name)
	}
	if rest := content[len(files.NPYMagic):]; len(rest) >= 6 {
		var length uint32
		switch rest[0] {
		case 1:
			length = uint32(binary.LittleEndian.Uint16(rest[2:]))
			rest = rest[4:]
		case 2, 3:
			length = binary.LittleEndian.Uint32(rest[2:])
			rest = rest[6:]
		default:
			return "", nil, fault.Inputf("%s: byte 6: npy version %d is not read, only 1 to 3", name, rest[0])
		}
		if int64(length) <= int64(len(rest)) {
			return string(rest[:length]), rest[length:], nil
		}
	}
	return "", nil, fault.Inputf("%s: the file is cut short at byte %d, inside its npy header", name, len(content))
}

func (a *Array) setType(kind, size string) error {
	n, err := strconv.ParseUint(size, 10, 16)
	dtype := kind + size
	switch {
	case kind == "":
		return fault.Inputf("%s: holds records with named fields; save a plain array, or a CSV file", a.Name)
	case kind == "O":
		return fault.Inputf("%s: holds pickled Python objects, which are not read; save a plain array, as from astype('float32') or astype(str)", a.Name)
	case kind == "U" && err == nil && n > 0:
		n *= 4
	case kind == "S" && err == nil && n > 0:
	case !slices.Contains(strings.Fields("b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8"), dtype):
		return fault.Inputf("%s: dtype %.20s is not read, only bool, integers, float16 to float64, and strings as labels", a.Name, dtype)
	}
	a.kind = kind[0]
	a.size = int(n)
	return nil
}

// Len counts the elements.
func (a Array) Len() int { return len(a.Elements) / a.size }

// IsString reports whether the elements are strings.
func (a Array) IsString() bool { return a.kind == 'S' || a.kind == 'U' }

// IsInteger reports whether they are of an integer type, which bool is not.
func (a Array) IsInteger() bool { return a.kind == 'i' || a.kind == 'u' }

// IsUint8 reports whether they are bytes.
func (a Array) IsUint8() bool { return a.kind == 'u' && a.size == 1 }

// transpose is NumPy's: axis i of the result is axes[i] of a.
func (a Array) transpose(axes ...int) Array {
	shape := make([]int, len(axes))
	strides := make([]int, len(axes))
	for i, axis := range axes {
		shape[i] = a.Shape[axis]
		strides[i] = a.size
		for _, length := range a.Shape[axis+1:] {
			strides[i] *= length
		}
	}
	moved := make([]byte, 0, len(a.Elements))
	var visit func(axis, at int)
	visit = func(axis, at int) {
		if axis == len(shape) {
			moved = append(moved, a.Elements[at:at+a.size]...)
			return
		}
		for i := range shape[axis] {
			visit(axis+1, at+i*strides[axis])
		}
	}
	visit(0, 0)
	a.Shape = shape
	a.Elements = moved
	return a
}

// bits returns element i of a numeric array, with its sign extended if it has one.
func (a *Array) bits(i int) uint64 {
	var bits uint64
	element := a.Elements[i*a.size:]
	switch a.size {
	case 1:
		bits = uint64(element[0])
	case 2:
		bits = uint64(a.order.Uint16(element))
	case 4:
		bits = uint64(a.order.Uint32(element))
	default:
		bits = a.order.Uint64(element)
	}
	if a.kind != 'i' {
		return bits
	}
	unused := 64 - 8*a.size
	return uint64(int64(bits<<unused) >> unused)
}

// Number returns element i of a numeric array.
func (a *Array) Number(i int) float64 {
	bits := a.bits(i)
	switch {
	case a.kind == 'i':
		return float64(int64(bits))
	case a.kind != 'f':
		return float64(bits)
	case a.size == 2:
		return float16(bits)
	case a.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// float16 has a sign, 5 bits of exponent and 10 of fraction.
func float16(bits uint64) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// Text spells element i exactly.
func (a *Array) Text(i int) string {
	element := a.Elements[i*a.size:][:a.size]
	switch a.kind {
	case 'f':
		return spell(a.Number(i))
	case 'i':
		return strconv.FormatInt(int64(a.bits(i)), 10)
	case 'S':
		return strings.TrimRight(string(element), "\x00")
	case 'U':
		var runes []rune
		for point := range slices.Chunk(element, 4) {
			runes = append(runes, rune(a.order.Uint32(point)))
		}
		return strings.TrimRight(string(runes), "\x00")
	}
	return strconv.FormatUint(a.bits(i), 10)
}

// roughText is text for a schema without ExactClasses.
func (a *Array) roughText(i int) string {
	if a.IsString() {
		return string([]rune(a.Text(i)))
	}
	return spell(a.Number(i))
}

// spell adds 0, which turns -0 into 0.
func spell(x float64) string { return strconv.FormatFloat(x+0, 'f', -1, 64) }

// notFinite is the error for element i, which it places by NumPy's index.
func (a *Array) notFinite(i int) error {
	index := make([]int, len(a.Shape))
	x := a.Number(i)
	for axis, length := range slices.Backward(a.Shape) {
		index[axis] = i % length
		i /= length
	}
	return fault.Inputf("%s: element %v is %g, which gives no finite float32; replace it, as with numpy.nan_to_num", a.Name, index, x)
}

// Scaled gives the elements as float32, by scales that they take in turn.
func (a Array) Scaled(scales []codec.Scale) ([]float32, error) {
	values := make([]float32, a.Len())
	for i := range values {
		x, ok := codec.Cycle(scales, i).Apply(a.Number(i))
		if !ok {
			return nil, a.notFinite(i)
		}
		values[i] = x
	}
	return values, nil
}
