// Api holds the public API to the last release's promise: api.txt has a line for each
// declaration whose name that release's user docs show. Run it from the module's root:
//
//	go run ./internal/api           fails if a recorded line no longer holds
//	go run ./internal/api -record   writes the record, for a release
package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	module = "github.com/origo/origo/"
	record = "api.txt"
)

func main() {
	log.SetFlags(0)
	refresh := flag.Bool("record", false, "write "+record+" afresh")
	flag.Parse()
	if err := run(*refresh); err != nil {
		log.Fatal(err)
	}
}

func run(refresh bool) error {
	current, err := moduleFeatures()
	if err != nil {
		return err
	}
	if refresh {
		return writeRecord(current)
	}
	text, err := os.ReadFile(record)
	if err != nil {
		return err
	}
	recorded := strings.Split(strings.TrimSpace(string(text)), "\n")
	if broken := missing(recorded, lines(current)); len(broken) > 0 {
		return fmt.Errorf("users' programs would break, because these no longer hold:\n%s", strings.Join(broken, "\n"))
	}
	return nil
}

func writeRecord(current []feature) error {
	shown, err := shownNames(os.DirFS("."))
	if err != nil {
		return err
	}
	promised := slices.DeleteFunc(current, func(f feature) bool { return !shown[f.name] })
	return os.WriteFile(record, []byte(strings.Join(lines(promised), "\n")+"\n"), 0o666)
}

func lines(features []feature) []string {
	var all []string
	for _, f := range features {
		all = append(all, f.line)
	}
	return all
}

// missing gives the lines that others lacks.
func missing(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// moduleFeatures reads the compiler's export data for each package that users can import.
func moduleFeatures() ([]feature, error) {
	list := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, err
	}
	var all []feature
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains(strings.Split(path, "/"), "internal") {
			continue
		}
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		if err != nil {
			return nil, err
		}
		all = append(all, features(pkg)...)
	}
	return all, nil
}
