package images

import (
	"encoding/binary"
	"image"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// An IDX file is two zero bytes, an element type, a rank, that many
// big-endian 32-bit sizes, and the elements in row-major order.
const (
	idxUint8   = 0x08
	idxFloat64 = 0x0e // the last element type
)

// ClassList is the file beside IDX files that names their classes.
const ClassList = "classes.txt"

// idxName matches train-images-idx3-ubyte, t10k-labels.idx1-ubyte.gz and the like.
var idxName = regexp.MustCompile(`(?i)^(.*)(images|labels)(?:[-_.](?:idx\d?|ubyte|gz))+$`)

// splitIDXName returns the stem that a pair of files shares, and "images" or
// "labels". Both are empty for another name.
func splitIDXName(base string) (stem, role string) {
	if match := idxName.FindStringSubmatch(strings.ToLower(base)); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

func hasIDXImagesName(f files.File) bool {
	_, role := splitIDXName(f.Base())
	return role == "images"
}

func isIDX(content []byte) bool {
	return len(content) >= 4 && content[0] == 0 && content[1] == 0 &&
		idxUint8 <= content[2] && content[2] <= idxFloat64 && content[3] > 0
}

func parseIDX(name string, content []byte) (shape []int, elements []uint8, err error) {
	if !isIDX(content) {
		return nil, nil, fault.Inputf("%s: does not start with an IDX header; copy or download it again", name)
	}
	if content[2] != idxUint8 {
		return nil, nil, fault.Inputf("%s: byte 2: IDX element type %#02x is not read, only unsigned bytes (0x08)", name, content[2])
	}
	sizes := make([]uint32, content[3])
	n, err := binary.Decode(content[4:], binary.BigEndian, sizes)
	if err != nil {
		return nil, nil, fault.Inputf("%s: the file is cut short at byte %d, inside its IDX header", name, len(content))
	}
	elements = content[4+n:]
	claimed := 1.0 // a float cannot wrap around
	for _, size := range sizes {
		claimed *= float64(size)
		shape = append(shape, int(size))
	}
	if slices.Contains(sizes, 0) {
		return nil, nil, fault.Inputf("%s: the IDX header gives the empty shape %v", name, sizes)
	}
	if claimed != float64(len(elements)) {
		return nil, nil, fault.Inputf("%s: the IDX header claims shape %v, or %.0f bytes, but %d follow it; copy or download the file again",
			name, sizes, claimed, len(elements))
	}
	return shape, elements, nil
}

// idxPictures reads a file of images, [N,H,W] or [N,H,W,C].
func idxPictures(f files.File, content []byte) ([]picture, error) {
	shape, pix, err := parseIDX(f.Name, content)
	if err != nil {
		return nil, err
	}
	if len(shape) == 1 {
		return nil, fault.Inputf("%s: holds IDX labels; name the images file, or the folder of both", f.Name)
	}
	if len(shape) == 3 {
		shape = append(shape, 1)
	}
	if len(shape) != 4 || shape[3] != 1 && shape[3] != 3 {
		return nil, fault.Inputf("%s: IDX shape %v is not that of images: [count height width], or [count height width 3]", f.Name, shape)
	}
	return rawPictures(f, shape, pix)
}

// rawPictures splits pixels of shape [N,H,W,C] into pictures.
func rawPictures(f files.File, shape []int, pix []uint8) ([]picture, error) {
	if shape[0] > maxRecords {
		return nil, fault.Inputf("%s: holds %d images, over the limit of %d", f.Name, shape[0], maxRecords)
	}
	pictures := make([]picture, 0, shape[0])
	for record := range slices.Chunk(pix, len(pix)/shape[0]) {
		raw := raster{size: image.Pt(shape[2], shape[1]), channels: shape[3], pix: record}
		pictures = append(pictures, picture{file: f, index: len(pictures), raw: raw})
	}
	return pictures, nil
}

// idxPart reads a file of images, with the labels beside it if there are any.
func idxPart(dir files.Folder, images files.File, content []byte) ([]picture, error) {
	pictures, err := idxPictures(images, content)
	if err != nil {
		return nil, err
	}
	stem, role := splitIDXName(images.Base())
	f, found := dir.Beside(images, func(base string) bool {
		otherStem, otherRole := splitIDXName(base)
		return role == "images" && otherStem == stem && otherRole == "labels"
	})
	if !found {
		return pictures, nil
	}
	content, err = f.Read()
	if err != nil {
		return nil, err
	}
	shape, labels, err := parseIDX(f.Name, content)
	if err != nil {
		return nil, err
	}
	if shape[0] != len(labels) {
		return nil, fault.Inputf("%s: IDX shape %v is not that of labels, one an image", f.Name, shape)
	}
	if len(labels) != len(pictures) {
		return nil, fault.Inputf("%s: holds %d labels, but %s holds %d images", f.Name, len(labels), images.Name, len(pictures))
	}
	for i, label := range labels {
		pictures[i].label = int(label)
		pictures[i].labelled = true
	}
	return pictures, nil
}

func readIDXFile(f files.File, content []byte) (collection, error) {
	dir, err := files.Neighbours(f)
	if err != nil {
		return collection{}, err
	}
	c := collection{name: f.Name}
	c.train, err = idxPart(dir, f, content)
	if err != nil {
		return collection{}, err
	}
	return c.nameClasses(dir, f, ClassList)
}

// readIDXFolder reads at most one training and one test file of images. Two
// spellings of one name, as when a file lies beside its .gz, are one file.
func readIDXFolder(dir files.Folder) (collection, error) {
	c := collection{name: dir.Name}
	found := dir.Filter(hasIDXImagesName).Files
	seen := map[string]bool{}
	for _, f := range found {
		stem, _ := splitIDXName(f.Base())
		key := filepath.Join(filepath.Dir(f.Name), stem+"images")
		if seen[key] {
			continue
		}
		seen[key] = true
		part := &c.train
		if strings.Contains(stem, "t10k") || strings.Contains(stem, "test") {
			part = &c.test
		}
		if len(*part) > 0 {
			return collection{}, fault.Inputf("%s: holds more than one IDX set, %s and %s; name the images file to read",
				dir.Name, (*part)[0].file.Name, f.Name)
		}
		content, err := f.Read()
		if err != nil {
			return collection{}, err
		}
		*part, err = idxPart(dir, f, content)
		if err != nil {
			return collection{}, err
		}
	}
	return c.nameClasses(dir, found[0], ClassList)
}
