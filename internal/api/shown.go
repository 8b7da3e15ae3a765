package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

var (
	// A fenced block, an indented one, or a span.
	markdownCode = regexp.MustCompile("(?ms)^```.*?^```|^    [^\n]*|`[^`]*`")
	word         = regexp.MustCompile(`\w+`)
)

// shownNames gives the identifiers in the code of the README, the manual, the example
// programs and the packages' Examples. It errs towards promising: a name counts for
// every declaration that has it.
func shownNames(module fs.FS) (map[string]bool, error) {
	shown := map[string]bool{}
	err := fs.WalkDir(module, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !isPage(file) && !isExample(file) {
			return err
		}
		text, err := fs.ReadFile(module, file)
		if err != nil {
			return err
		}
		names := namesInProgram
		if isPage(file) {
			names = namesInPage
		}
		for _, name := range names(text) {
			shown[name] = true
		}
		return nil
	})
	return shown, err
}

func isPage(file string) bool {
	return file == "README.md" || path.Dir(file) == "docs" && path.Ext(file) == ".md"
}

func isExample(file string) bool {
	isProgram := strings.HasPrefix(file, "examples/") && path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go")
	return isProgram || path.Base(file) == "example_test.go"
}

func namesInPage(markdown []byte) []string {
	code := markdownCode.FindAllString(string(markdown), -1)
	return word.FindAllString(strings.Join(code, " "), -1)
}

func namesInProgram(source []byte) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var names []string
	for {
		_, kind, text := s.Scan()
		switch kind {
		case token.EOF:
			return names
		case token.IDENT:
			names = append(names, text)
		}
	}
}
