package models_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// Outside the module, Go lets a package import only the internal packages that are copied with it.
func TestAModelCanBeCopiedOutOfTheModule(t *testing.T) {
	const root = "github.com/origo/origo/models/"
	files := 0
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		folder, _, isInFolder := strings.Cut(name, "/")
		if err != nil || !isInFolder || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if strings.Contains(imported+"/", "/internal/") && !strings.HasPrefix(imported, root+folder+"/") {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("%d files were read: %v", files, err)
	}
}
