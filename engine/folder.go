package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/replace"
)

const (
	modelFile      = "model.safetensors"
	checkpointFile = "checkpoint.safetensors"
	historyFile    = "metrics.jsonl"
	lockFile       = ".origo.lock"
)

// folder is a run folder, locked against other runs.
type folder struct {
	dir  string
	lock *flock.Flock
}

// logs are the files that a run writes over. No model or checkpoint is, but by the run that it resumes.
var logs = []struct {
	file string
	replace.Kind
}{
	{reportFile, replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		return bytes.Contains(head, []byte(" · origo</title>"))
	}}},
	{historyFile, replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		line, _, _ := bytes.Cut(head, []byte("\n"))
		return bytes.HasPrefix(line, []byte(`{"phase":`)) && bytes.Contains(line, []byte(`,"steps":`))
	}}},
	// No other program uses this name.
	{eventsFile, replace.Kind{Recognises: func([]byte) bool { return true }}},
}

// CheckDir refuses a run folder as [Train] would: one that holds a run which is not to be
// resumed, or another program's file under a name that a run writes. It changes nothing,
// so a program can ask before it reads its data.
func (o Options) CheckDir() error {
	if o.Dir == "" {
		return nil
	}
	f := &folder{dir: o.Dir}
	return cmp.Or(f.checkLogs(), f.checkRun(o.Resume))
}

func (f *folder) checkLogs() error {
	if info, err := os.Stat(f.dir); err == nil && !info.IsDir() {
		return fault.Inputf("the run folder %s is a file: choose another name", f.dir)
	}
	for _, log := range logs {
		if err := log.Check(f.path(log.file), "choose another folder"); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) checkRun(resume bool) error {
	switch {
	case !resume && (f.has(modelFile) || f.has(checkpointFile) || f.has(historyFile)):
		return fault.Inputf("%s already holds a run: resume it (--resume), or choose another folder", f.dir)
	case f.has(modelFile) && !f.has(checkpointFile):
		return fault.Inputf("%s holds a finished model and no checkpoint to resume: choose another folder", f.dir)
	}
	return nil
}

func openFolder(dir string, resume bool) (*folder, error) {
	f := &folder{dir, flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))}
	if err := f.checkLogs(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fault.Inputf("making the run folder: %w", err)
	}
	locked, err := f.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	case !locked:
		return nil, fault.Inputf("%s is in use by another run", dir)
	}
	if err := f.checkRun(resume); err != nil {
		f.close()
		return nil, err
	}
	f.sweep()
	return f, nil
}

// sweep removes the half-written files that a killed run leaves. They do no harm
// but take room, so failing to is no error.
func (f *folder) sweep() {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		for _, name := range []string{modelFile, checkpointFile, historyFile, reportFile, eventsFile} {
			if strings.HasPrefix(entry.Name(), ".tmp-"+name) {
				_ = os.Remove(f.path(entry.Name()))
			}
		}
	}
}

// modelPath is the model file that a path names: itself, or the one in a run folder.
func modelPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, modelFile)
	}
	return path
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func (f *folder) close() {
	if f != nil {
		// The lock ends with the process in any case.
		_ = f.lock.Unlock()
	}
}

func (f *folder) writeHistory(history []modelfile.EpochRecord) error {
	var lines bytes.Buffer
	for _, record := range history {
		if err := json.NewEncoder(&lines).Encode(record); err != nil {
			return err
		}
	}
	return replaceFile(f.path(historyFile), lines.Bytes())
}

// replaceFile leaves either the old file or the whole new one, whatever happens.
func replaceFile(path string, parts ...[]byte) error {
	file, err := atomicwriter.New(path, 0o644)
	if err == nil {
		for i := 0; i < len(parts) && err == nil; i++ {
			_, err = file.Write(parts[i])
		}
		// After a failed write, Close discards the new file.
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	// The file is synced, and this makes its new name last too. Windows cannot sync a folder.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}
