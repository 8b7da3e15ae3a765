// Package runfolder keeps the files of a training run: it locks their folder, refuses
// one that holds something else, and replaces each file atomically.
package runfolder

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/replace"
)

// The files of a run.
const (
	Model      = "model.safetensors"
	Checkpoint = "checkpoint.safetensors"
	History    = "metrics.jsonl"
	Report     = "report.html"
	Events     = "events.out.tfevents.origo"

	lockFile = ".origo.lock"
)

// Dir is the path of a run folder.
type Dir string

// Path is that of one of the folder's files.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Has reports whether a file exists.
func (d Dir) Has(name string) bool {
	_, err := os.Stat(d.Path(name))
	return err == nil
}

// ModelPath is the model file that a path names: itself, or the one in a run folder.
func ModelPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Dir(path).Path(Model)
	}
	return path
}

// CheckFinished refuses the folder of a run that has yet to save its model.
func (d Dir) CheckFinished() error {
	if d.Has(Checkpoint) && !d.Has(Model) {
		return fault.Inputf("the run in %s is unfinished: resume it (%v), or name its %s", d, fault.Option("Resume"), Checkpoint)
	}
	return nil
}

// logs are the files that a run writes over. No model or checkpoint is, but by the run that it resumes.
var logs = []struct {
	file string
	replace.Kind
}{
	{Report, replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		return bytes.Contains(head, []byte(" · origo</title>"))
	}}},
	{History, replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		line, _, _ := bytes.Cut(head, []byte("\n"))
		return bytes.HasPrefix(line, []byte(`{"phase":`)) && bytes.Contains(line, []byte(`,"steps":`))
	}}},
	// No other program uses this name.
	{Events, replace.Kind{Recognises: func([]byte) bool { return true }}},
}

// Check refuses the folder as [Dir.Open] would, and changes nothing.
func (d Dir) Check(resume bool) error { return cmp.Or(d.checkLogs(), d.checkRun(resume)) }

func (d Dir) checkLogs() error {
	if info, err := os.Stat(string(d)); err == nil && !info.IsDir() {
		return fault.Inputf("the run folder %s is a file: choose another name", d)
	}
	for _, log := range logs {
		if err := log.Check(d.Path(log.file), "choose another folder"); err != nil {
			return err
		}
	}
	return nil
}

func (d Dir) checkRun(resume bool) error {
	switch {
	case !resume && (d.Has(Model) || d.Has(Checkpoint) || d.Has(History)):
		return fault.Inputf("%s already holds a run: resume it (%v), or choose another folder", d, fault.Option("Resume"))
	case d.Has(Model) && !d.Has(Checkpoint):
		return fault.Inputf("%s holds a finished model and no checkpoint to resume: choose another folder, and to train on, start from this model (%v)",
			d, fault.Option("Pretrained.Path"))
	}
	return nil
}

// Folder is a run folder that is locked against other runs.
type Folder struct {
	Dir
	lock *flock.Flock

	loggedEvents          int // records of the history that the events file holds
	historyPace, pagePace pace
}

// Open makes the folder if need be, and locks it. It refuses one that holds a run which is
// not to be resumed, or another program's file under a name that a run writes.
func (d Dir) Open(resume bool) (*Folder, error) {
	if err := d.checkLogs(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return nil, fault.Inputf("making the run folder: %w", err)
	}
	f := &Folder{Dir: d, lock: flock.New(d.Path(lockFile), flock.SetPermissions(0o666))}
	locked, err := f.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", d, err)
	case !locked:
		return nil, fault.Inputf("%s is in use by another run", d)
	}
	if err := d.checkRun(resume); err != nil {
		f.Close()
		return nil, err
	}
	f.sweep()
	return f, nil
}

// sweep removes the half-written files that a killed run leaves. They do no harm
// but take room, so failing to is no error.
func (f *Folder) sweep() {
	entries, _ := os.ReadDir(string(f.Dir))
	for _, entry := range entries {
		for _, name := range []string{Model, Checkpoint, History, Report, Events} {
			if strings.HasPrefix(entry.Name(), ".tmp-"+name) {
				_ = os.Remove(f.Path(entry.Name()))
			}
		}
	}
}

// Close unlocks the folder.
func (f *Folder) Close() {
	// The lock ends with the process in any case.
	_ = f.lock.Unlock()
}
