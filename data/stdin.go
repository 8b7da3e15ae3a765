package data

import (
	"context"
	"os"

	"github.com/origo/origo/data/internal/files"
)

// Stdin is the path for which [ReadInputs], [ReadArrays] and [ReadText] read
// standard input, to its end. A file of that name is "./-".
const Stdin = "-"

// InputName is what messages and the names of items call a path.
func InputName(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return path
}

func inputFile(path string) (files.File, error) {
	if path == Stdin {
		return files.Buffered(InputName(path), os.Stdin)
	}
	return files.OnDisk(path), nil
}

func openInput(ctx context.Context, path string) (files.Source, error) {
	if path != Stdin {
		return files.Open(ctx, path)
	}
	file, err := inputFile(path)
	if err != nil {
		return files.Source{}, err
	}
	return files.OpenFile(file)
}
