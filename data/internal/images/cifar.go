package images

import (
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// A CIFAR-10 batch has no header. Each record is a label, then a plane each
// of red, green and blue.
const (
	cifarSide      = 32
	cifarPlane     = cifarSide * cifarSide
	cifarRecord    = 1 + 3*cifarPlane
	cifarClasses   = 10
	cifarClassList = "batches.meta.txt"
)

var cifarName = regexp.MustCompile(`(?i)^(data_batch_\d+|test_batch)\.bin(\.gz)?$`)

func hasCIFARName(f files.File) bool { return cifarName.MatchString(f.Base()) }

func isCIFAR(content []byte) bool {
	if len(content) == 0 || len(content)%cifarRecord != 0 {
		return false
	}
	for record := range slices.Chunk(content, cifarRecord) {
		if record[0] >= cifarClasses {
			return false
		}
	}
	// An IDX file, or a text that starts with a tab, may have this length by chance.
	_, _, notIDX := parseIDX("", content)
	isText := content[0] == '\t' && utf8.Valid(content) && !slices.Contains(content, 0)
	return notIDX != nil && !isText
}

func cifarPictures(f files.File, content []byte) ([]picture, error) {
	if len(content) == 0 || len(content)%cifarRecord != 0 {
		return nil, fault.Inputf("%s: the file is cut short at byte %d, in CIFAR-10 record %d (each has %d bytes); copy or download it again",
			f.Name, len(content), len(content)/cifarRecord, cifarRecord)
	}
	pictures := make([]picture, len(content)/cifarRecord)
	for i := range pictures {
		label := int(content[i*cifarRecord])
		planes := content[i*cifarRecord+1:]
		if label >= cifarClasses {
			return nil, fault.Inputf("%s: byte %d: label %d is not one of CIFAR-10's, 0 to 9", f.Name, i*cifarRecord, label)
		}
		pix := make([]uint8, 0, 3*cifarPlane)
		for at := range cifarPlane {
			pix = append(pix, planes[at], planes[cifarPlane+at], planes[2*cifarPlane+at])
		}
		raw := raster{size: image.Pt(cifarSide, cifarSide), channels: 3, pix: pix}
		pictures[i] = picture{file: f, index: i, raw: raw, label: label, labelled: true}
	}
	return pictures, nil
}

func readCIFARFile(f files.File, content []byte) (collection, error) {
	dir, err := files.Neighbours(f)
	if err != nil {
		return collection{}, err
	}
	c := collection{name: f.Name}
	c.train, err = cifarPictures(f, content)
	if err != nil {
		return collection{}, err
	}
	return c.nameClasses(dir, f, cifarClassList)
}

func readCIFARFolder(dir files.Folder) (collection, error) {
	c := collection{name: dir.Name}
	// A batch that lies beside its .gz is read once.
	batches := slices.CompactFunc(dir.Filter(hasCIFARName).Files, func(a, b files.File) bool {
		return strings.TrimSuffix(a.Name, ".gz") == strings.TrimSuffix(b.Name, ".gz")
	})
	for _, f := range batches {
		content, err := f.Read()
		if err != nil {
			return collection{}, err
		}
		pictures, err := cifarPictures(f, content)
		if err != nil {
			return collection{}, err
		}
		if strings.HasPrefix(strings.ToLower(f.Base()), "test") {
			c.test = append(c.test, pictures...)
		} else {
			c.train = append(c.train, pictures...)
		}
	}
	return c.nameClasses(dir, batches[0], cifarClassList)
}
