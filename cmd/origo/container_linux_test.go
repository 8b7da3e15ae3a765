//go:build !race

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// bareRoot is a file system that holds the command and the libraries that it is
// linked with, and no shell, /etc, /dev, /proc, /tmp or home.
type bareRoot struct {
	*testing.T
	dir string
}

// newBareRoot installs ORIGO_TEST_BINARY, or else the test binary, beside a workspace.
func newBareRoot(t *testing.T) bareRoot {
	self, err := os.Executable()
	check(t, err)
	workspace(t)
	dir, err := os.Getwd()
	check(t, err)
	root := bareRoot{t, dir}
	root.install(cmp.Or(os.Getenv("ORIGO_TEST_BINARY"), self), "origo")
	return root
}

func (r bareRoot) write(path string, content []byte) {
	path = filepath.Join(r.dir, path)
	check(r.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o777)))
}

func (r bareRoot) install(from, to string) {
	r.write(to, contents(r.T, from))
	// ldd fails on a static binary, which needs nothing.
	needs, _ := exec.Command("ldd", from).Output()
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(needs), -1) {
		r.write(library, contents(r.T, library))
	}
}

// contained is a running command: process 1 of its namespace, and user 10001.
type contained struct {
	*testing.T
	cmd    *exec.Cmd
	stderr *bufio.Reader
}

func (r bareRoot) start(args string, env ...string) contained {
	const user = 10001
	cmd := exec.CommandContext(r.Context(), "/origo", strings.Fields(args)...)
	cmd.Dir, cmd.Env = "/", append(env, beOrigo+"=1", "LD_LIBRARY_PATH=/driver")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
		Chroot:      r.dir,
	}
	stderr, err := cmd.StderrPipe()
	check(r.T, err)
	err = cmd.Start()
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EINVAL) {
		r.Skipf("this machine does not allow user and process namespaces: %v", err)
	}
	check(r.T, err)
	return contained{r.T, cmd, bufio.NewReader(stderr)}
}

// await reads standard error as far as a line that matches, and returns that line.
func (c contained) await(pattern string) string {
	c.Helper()
	var read string
	for wanted := regexp.MustCompile(pattern); ; {
		line, err := c.stderr.ReadString('\n')
		if read += line; wanted.MatchString(line) {
			return line
		}
		if err != nil {
			c.Fatalf("%v never printed %s:\n%s", c.cmd, pattern, read)
		}
	}
}

func (c contained) wantStatus(want int) {
	c.Helper()
	rest, _ := io.ReadAll(c.stderr)
	if _ = c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != want {
		c.Fatalf("%v: %v, want %d\n%s", c.cmd, c.cmd.ProcessState, want, rest)
	}
}

func (c contained) terminate() { check(c.T, c.cmd.Process.Signal(syscall.SIGTERM)) }

func TestTheContainedBinarySavesOnSIGTERM(t *testing.T) {
	root := newBareRoot(t)
	const run = "train mlp --data photos --set hidden=16 --batch 8 --epochs 1000 --checkpoint-every 1h --resume --out "
	first := root.start(run + "broken")
	first.await(`^device: cpu`)
	first.await(`^no GPU: .*(no NVIDIA driver|without the cuda tag)`)
	first.await(` \d+/1000`)
	first.terminate()
	first.wantStatus(exitInterrupted)
	if steps := parse[result](t, origo(t, "eval broken/checkpoint.safetensors --data photos --json")).Steps; steps == 0 {
		t.Error("the checkpoint has no steps")
	}

	root.start(run + "broken").wantStatus(0)
	root.start(run + "whole").wantStatus(0)
	// A scheduler may start a finished job again.
	root.start(run + "broken").wantStatus(0)
	if string(contents(t, "broken/model.safetensors")) != string(contents(t, "whole/model.safetensors")) {
		t.Error("the resumed run differs from an unbroken one")
	}
}

func TestTheContainedBinaryReportsSIGTERMWithNothingToSave(t *testing.T) {
	bench := newBareRoot(t).start("bench alexnet")
	bench.await(`^no GPU`)
	bench.terminate()
	bench.wantStatus(128 + int(syscall.SIGTERM))
}

func TestTheContainedBinaryKeepsToItsQuota(t *testing.T) {
	root := newBareRoot(t)
	// These stand in for what the kernel shows a container of its control group.
	root.write("proc/self/cgroup", []byte("0::/\n"))
	root.write("proc/self/mountinfo", []byte("2 1 0:2 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n"))
	cores := runtime.NumCPU()
	// Go rounds a quota up, to no fewer than two threads.
	two := min(2, cores)
	for quota, threads := range map[string]int{"50000": two, "100000": two, "150000": two, "250000": min(3, cores), "99900000": cores, "max": cores} {
		root.write("sys/fs/cgroup/cpu.max", []byte(quota+" 100000\n"))
		train := root.start("train mlp --data photos --set hidden=16 --steps 1")
		if line := train.await(`^device:`); !strings.Contains(line, fmt.Sprintf("threads: %d,", threads)) {
			t.Errorf("with a quota of %s, want %d threads: %s", quota, threads, line)
		}
		train.wantStatus(0)
	}
}

// The NVIDIA Container Toolkit lends a container the host's driver, and here the simulator is lent.
func TestTheContainedBinaryTrainsOnALentDriver(t *testing.T) {
	simulator := os.Getenv("ORIGO_SIM")
	if simulator == "" || os.Getenv("ORIGO_TEST_BINARY") == "" {
		t.Skip("this needs kernels/sim/run, and a cuda binary in ORIGO_TEST_BINARY")
	}
	root := newBareRoot(t)
	root.install(filepath.Join(simulator, "libcuda.so.1"), "driver/libcuda.so.1")
	train := root.start("train mlp --data photos --set hidden=16 --epochs 1000000 --checkpoint-every 1h --out run")
	train.await(`^device: cuda:0`)
	train.await(` \d+/1000000`)
	train.terminate()
	train.wantStatus(exitInterrupted)
	origo(t, "eval run/checkpoint.safetensors --data photos")

	hidden := root.start("train mlp --data photos --set hidden=16 --steps 1", "ORIGO_SIM_DEVICES=0")
	hidden.await(`^no GPU: the NVIDIA driver finds no GPU`)
	hidden.wantStatus(0)
}

func TestTheContainedBinaryKeepsToItsMemoryLimit(t *testing.T) {
	root := newBareRoot(t)
	const limit = "3000000\n"
	// These stand in for the kernel's files. The limit is on the job, and none is on its step.
	for version, files := range map[string]map[string]string{
		"v1": {
			"proc/self/cgroup":                          "4:memory:/slurm/job\n",
			"proc/self/mountinfo":                       "2 1 0:2 / /v1/memory ro - cgroup cgroup rw,memory\n",
			"v1/memory/slurm/job/memory.limit_in_bytes": limit,
			"v1/memory/slurm/job/memory.stat":           "hierarchical_memory_limit " + limit,
		},
		"v2": {
			"proc/self/cgroup":       "0::/job/step\n",
			"proc/self/mountinfo":    "2 1 0:2 / /v2 ro - cgroup2 cgroup rw\n",
			"v2/job/memory.max":      limit,
			"v2/job/step/memory.max": "max\n",
		},
	} {
		t.Log(version)
		for path, content := range files {
			root.write(path, []byte(content))
		}
		root.start("train mlp --data photos --device cpu --steps 1 --set hidden=4").wantStatus(0)
		large := root.start("train mlp --data photos --device cpu --steps 1 --set hidden=4000")
		large.await(`^origo: .*memory`)
		large.wantStatus(exitBadInput)
	}
}
