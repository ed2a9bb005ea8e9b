//go:build bench && linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// usage is what the orchestrator's own process took, without the guards and Terraform.
type usage struct {
	wall, cpu time.Duration
	peakKB    int
}

func (u usage) report(b *testing.B, prefix string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(u.wall.Seconds(), prefix+"wall-s")
	b.ReportMetric(u.cpu.Seconds(), prefix+"cpu-s")
	b.ReportMetric(float64(u.peakKB)/1024, prefix+"peak-MB")
}

// measure runs the orchestrator to a successful end. getrusage would count its children in, so this reads /proc.
func measure(b *testing.B, p *harness.Project, args ...string) (u usage) {
	log, err := os.Create(p.Scratch("output"))
	check(b, err)
	defer log.Close()
	cmd := exec.Command(harness.Binary(b), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.Environ(), log, log
	began := time.Now()
	check(b, cmd.Start())
	exited := make(chan error)
	go func() {
		// Leaving the process unreaped keeps its CPU time in /proc.
		err := error(unix.EINTR)
		for errors.Is(err, unix.EINTR) {
			err = unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
		}
		exited <- err
	}()
	for sample := time.Tick(10 * time.Millisecond); u.wall == 0; {
		select {
		case <-sample:
			u.peakKB = max(u.peakKB, peakKB(cmd.Process.Pid))
		case err := <-exited:
			u.wall = time.Since(began)
			check(b, err)
		}
	}
	u.cpu = cpuTime(b, cmd.Process.Pid)
	if err := cmd.Wait(); err != nil {
		tail, _ := exec.Command("tail", "-n", "40", log.Name()).Output()
		b.Fatalf("%s: %v\n%s", cmd, err, tail)
	}
	return u
}

// peakKB is 0 for a process that has ended.
func peakKB(pid int) (kB int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kB)
	return kB
}

func cpuTime(b *testing.B, pid int) (cpu time.Duration) {
	const tick, userTime, systemTime = 10 * time.Millisecond, 13, 14
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(b, err)
	for _, field := range []int{userTime, systemTime} {
		ticks, err := strconv.Atoi(strings.Fields(string(stat))[field])
		check(b, err)
		cpu += time.Duration(ticks) * tick
	}
	return cpu
}
