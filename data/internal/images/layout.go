package images

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/internal/fault"
)

// readClassFolders reads the layout of a folder that lists only images, at
// least one: its parts, and the class folders in each.
func readClassFolders(dir files.Folder, opts codec.Options) (collection, error) {
	c := collection{name: dir.Name}
	train, test, err := splitFolder(unwrap(dir), opts)
	if err != nil {
		return collection{}, err
	}
	c.train, err = c.classify(train, opts)
	if err != nil {
		return collection{}, err
	}
	c.test, err = c.classify(test, opts)
	if err != nil {
		return collection{}, err
	}
	return c, nil
}

// splitFolder finds the folders of the two parts. A folder without any is all for training.
func splitFolder(dir files.Folder, opts codec.Options) (train, test files.Folder, err error) {
	subfolders := dir.Subfolders()
	trainName := findPart(dir, files.TrainNames)
	testName := findPart(dir, files.TestNames)
	others := slices.DeleteFunc(slices.Clone(subfolders), func(name string) bool { return name == trainName || name == testName })
	hasParts := trainName != "" && testName != "" || len(subfolders) > 0 && len(others) == 0
	if !hasParts {
		// Among bus/ and car/, train/ is a class; but not if it has classes of its own.
		part := cmp.Or(trainName, testName)
		if hasClasses(dir.Enter(part)) {
			err = fault.Inputf("%s: %s may be a part of the data or a class beside %s; give the part as the source, or rename the class",
				dir.Name, part, notice.Brief(others))
		}
		return dir, files.Folder{}, err
	}
	err = leaveOutLoose(dir, opts)
	if err == nil && len(others) > 0 {
		opts.Logf("%s: reading %s and %s, and leaving out %s", dir.Name, trainName, testName, notice.Brief(others))
	}
	return unwrap(dir.Enter(trainName)), unwrap(dir.Enter(testName)), err
}

// unwrap enters a folder that stands alone and holds only folders, as
// unpacking an archive leaves one.
func unwrap(dir files.Folder) files.Folder {
	for {
		subfolders := dir.Subfolders()
		if len(subfolders) != 1 || slices.ContainsFunc(dir.Files, func(f files.File) bool { return len(f.Dirs) < 2 }) {
			return dir
		}
		dir = dir.Enter(subfolders[0])
	}
}

// findPart returns the subfolder that has one of the names, or "". A longer
// name, such as training_set, counts only if the folder holds classes, since
// bullet_train is a class itself.
func findPart(dir files.Folder, names []string) string {
	subfolders := dir.Subfolders()
	for _, name := range names {
		for _, sub := range subfolders {
			words := strings.FieldsFunc(strings.ToLower(sub), func(r rune) bool { return !unicode.IsLetter(r) })
			if strings.EqualFold(sub, name) || slices.Contains(words, name) && hasClasses(dir.Enter(sub)) {
				return sub
			}
		}
	}
	return ""
}

// hasClasses reports whether a folder holds several folders and nothing else.
func hasClasses(dir files.Folder) bool {
	dir = unwrap(dir)
	return len(dir.Subfolders()) > 1 && len(dir.Levels()[0].Files) == 0
}

// classify labels each image by the folder at the top that holds it, and adds
// those folders to the collection's labels. A flat folder is unlabelled.
func (c *collection) classify(dir files.Folder, opts codec.Options) ([]picture, error) {
	if len(dir.Subfolders()) == 0 {
		return unlabelled(dir.Files), nil
	}
	if err := leaveOutLoose(dir, opts); err != nil {
		return nil, err
	}
	var pictures []picture
	current := ""
	for _, f := range dir.Files {
		if len(f.Dirs) == 0 {
			continue
		}
		if f.Dirs[0] != current {
			current = f.Dirs[0]
			c.labels = append(c.labels, current)
		}
		pictures = append(pictures, picture{file: f, label: len(c.labels) - 1, labelled: true})
	}
	return pictures, nil
}

// leaveOutLoose reports the images that lie beside the subfolders. A few are
// strays, such as a cover picture; if most are, the layout is in doubt.
func leaveOutLoose(dir files.Folder, opts codec.Options) error {
	loose := dir.Levels()[0].Files
	if 2*len(loose) >= len(dir.Files) {
		return fault.Inputf("%s: %d of %d images lie outside its folders (%s); put every image in a class folder, or none",
			dir.Name, len(loose), len(dir.Files), notice.Brief(dir.Subfolders()))
	}
	if len(loose) > 0 {
		opts.Logf("%s: leaving out the images that are in no class folder (%d, such as %s)", dir.Name, len(loose), loose[0].Base())
	}
	return nil
}

func unlabelled(list []files.File) []picture {
	pictures := make([]picture, len(list))
	for i, f := range list {
		pictures[i].file = f
	}
	return pictures
}
