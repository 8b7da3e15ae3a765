//go:build mpi

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/origo/origo/internal/testkit/opcheck"
)

// mpirun starts the test binary as some ranks of origo. Each first writes its process id to rank<N>.
func mpirun(t *testing.T, ranks int, args string) *exec.Cmd {
	alone := process(t, "echo $$ >rank$PMIX_RANK; ", args)
	launcher := []string{"--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", fmt.Sprint(ranks)}
	cmd := exec.CommandContext(t.Context(), "mpirun", append(launcher, alone.Args...)...)
	cmd.Env = alone.Env
	return cmd
}

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "warning") {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, &stderr)
	}
	return string(stdout)
}

func TestTwoRanksAgreeWithOneProcess(t *testing.T) {
	workspace(t)
	device := cmp.Or(os.Getenv("ORIGO_TEST_DEVICE"), "cpu")
	for model, flags := range map[string]string{"mlp": "--set hidden=21", "rbm": "--set hidden=21 --set chains=7 --set temperatures=0", "lenet": ""} {
		// There are 48 items, so batches of 47 end in one of a single item.
		for _, steps := range []string{"--steps 1 --batch 8", "--steps 1 --batch 7", "--steps 2 --batch 47"} {
			dir := strings.ReplaceAll(model+steps, " ", "")
			args := fmt.Sprintf("train %s %s %s --data photos --set validation=0 --precision fp32 --json --out %s", model, flags, steps, dir)
			origo(t, args+"-alone --device cpu")
			// The output would not parse if both ranks printed it.
			if got := parse[result](t, outputOf(t, mpirun(t, 2, args+" --device "+device))); !strings.HasPrefix(got.Device, device) {
				t.Errorf("it ran on %s", got.Device)
			}
			if err := opcheck.Compare(checkpointIn(t, dir), checkpointIn(t, dir+"-alone"), 1e-4); err != nil {
				t.Errorf("%s %s: %v", model, steps, err)
			}
		}
	}
}

// signalRank signals one of two ranks once some epochs are done, and gives all that mpirun then printed.
func signalRank(t *testing.T, args string, rank int, signal syscall.Signal) (status int, output string) {
	cmd := mpirun(t, 2, args)
	stderr, err := cmd.StderrPipe()
	check(t, errors.Join(err, cmd.Start()))
	for lines, epochs := bufio.NewScanner(stderr), 0; epochs < 3 && lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "train ") {
			epochs++
		}
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(contents(t, fmt.Sprint("rank", rank)))))
	check(t, err)
	check(t, syscall.Kill(pid, signal))
	hung := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	rest, _ := io.ReadAll(stderr)
	if _ = cmd.Wait(); !hung.Stop() {
		t.Fatalf("the job outlived its rank:\n%s", rest)
	}
	return cmd.ProcessState.ExitCode(), string(rest)
}

func TestAJobThatLosesARankEndsAndResumes(t *testing.T) {
	workspace(t)
	const args = "train mlp --data photos --device cpu --threads 1 --epochs 150 --batch 7 --set hidden=21 --set activation=sigmoid " +
		"--set validation=0 --checkpoint-every 1ns --resume --out "
	origo(t, args+"alone --checkpoint-every 1h")

	if status, output := signalRank(t, args+"run", 1, syscall.SIGKILL); status == 0 || !strings.Contains(output, "rank 1") || !strings.Contains(output, "signal 9") {
		t.Errorf("after a kill, status %d:\n%s", status, output)
	}
	if status, output := signalRank(t, args+"run", 1, syscall.SIGTERM); status != exitInterrupted || strings.Count(output, "origo: interrupted") != 1 {
		t.Errorf("after SIGTERM, status %d:\n%s", status, output)
	}
	outputOf(t, mpirun(t, 3, args+"run --checkpoint-every 1h"))
	if err := opcheck.Compare(checkpointIn(t, "run"), checkpointIn(t, "alone"), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestBenchRunsAsATeam(t *testing.T) {
	type line struct {
		Allocs int     `json:"allocs_per_step"`
		Ms     float64 `json:"ms_per_step"`
	}
	t.Chdir(t.TempDir())
	if got := parse[line](t, outputOf(t, mpirun(t, 2, "bench lenet --device cpu --threads 1 --time 50ms --json"))); got.Allocs != 0 || got.Ms <= 0 {
		t.Errorf("got %+v", got)
	}
}

func TestTwoRanksNormaliseAlikeOnBothDevices(t *testing.T) {
	device := os.Getenv("ORIGO_TEST_DEVICE")
	if device == "" {
		t.Skip("ORIGO_TEST_DEVICE names no GPU")
	}
	workspace(t)
	const args = "train convnet --data photos --steps 1 --batch 7 --set widths=5,6 --set validation=0 --optimizer sgd --precision fp32 --out "
	outputOf(t, mpirun(t, 2, args+"cpu --device cpu"))
	outputOf(t, mpirun(t, 2, args+"gpu --device "+device))
	if err := opcheck.Compare(checkpointIn(t, "gpu"), checkpointIn(t, "cpu"), 1e-4); err != nil {
		t.Error(err)
	}
}

func TestTwoRanksCannotShareAGPU(t *testing.T) {
	if os.Getenv("ORIGO_TEST_DEVICE") == "" {
		t.Skip("ORIGO_TEST_DEVICE names no GPU")
	}
	workspace(t)
	if output, err := mpirun(t, 2, "train mlp --data photos --device cuda:0").CombinedOutput(); err == nil || !strings.Contains(string(output), "2 ranks have this GPU") {
		t.Errorf("got %v:\n%s", err, output)
	}
}
