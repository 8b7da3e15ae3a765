package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/internal/fault"
)

// HasExtension reports whether a file's name ends so, in any letter case.
func (f File) HasExtension(extension string) bool {
	return strings.EqualFold(filepath.Ext(f.Name), extension)
}

func isTar(head []byte) bool {
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return err == nil
}

// listTar lists an archive as the folder that it would unpack to.
func listTar(archive File) (Folder, error) {
	content, err := archive.Read()
	if err != nil {
		return Folder{}, err
	}
	dir := Folder{Name: archive.Name}
	r := tar.NewReader(bytes.NewReader(content))
	room := int64(len(content))
	for {
		header, err := r.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return Folder{}, Unreadable(archive.Name, err)
		}
		steps := strings.Split(path.Clean("/" + header.Name)[1:], "/")
		if header.Typeflag != tar.TypeReg || slices.ContainsFunc(steps, isHidden) {
			continue
		}
		f := File{Name: filepath.Join(archive.Name, filepath.Join(steps...)), Dirs: steps[:len(steps)-1]}
		room -= header.Size
		if room < 0 {
			return Folder{}, Unreadable(f.Name, io.ErrUnexpectedEOF)
		}
		member := make([]byte, header.Size)
		if _, err := io.ReadFull(r, member); err != nil {
			return Folder{}, Unreadable(f.Name, err)
		}
		dir.Files = append(dir.Files, f.Holding(member))
	}
	steps := func(f File) []string { return strings.Split(f.Name, string(filepath.Separator)) }
	slices.SortFunc(dir.Files, func(a, b File) int { return slices.Compare(steps(a), steps(b)) })
	return dir, nil
}

// isNPZ also goes by the name, so that a damaged archive is called that. An npy
// file under the wrong name is still read.
func isNPZ(f File, head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || f.HasExtension(".npz") && !bytes.HasPrefix(head, []byte(NPYMagic))
}

// NPYMagic starts a NumPy array.
const NPYMagic = "\x93NUMPY"

// listNPZ lists an archive's arrays as the files that it would unpack to.
func listNPZ(archive File) (Folder, error) {
	content, err := archive.Read()
	if err != nil {
		return Folder{}, err
	}
	r, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return Folder{}, fault.Inputf("%s: cut or damaged npz or zip archive (%w); copy or save it again", archive.Name, err)
	}
	dir := Folder{Name: archive.Name}
	for _, member := range r.File {
		f := File{Name: filepath.Join(archive.Name, member.Name), Open: member.Open, Member: member.Name}
		if !f.HasExtension(".npy") || isHidden(f.Base()) {
			continue
		}
		if member.UncompressedSize64 > MaxBytes {
			return Folder{}, fault.Inputf("%s: with %d bytes, %w", f.Name, member.UncompressedSize64, errTooLarge)
		}
		dir.Files = append(dir.Files, f)
	}
	if len(dir.Files) == 0 {
		return Folder{}, fault.Inputf("%s: a zip archive without NumPy arrays; unpack it, or if it is a spreadsheet, save it as CSV", archive.Name)
	}
	return dir, nil
}
