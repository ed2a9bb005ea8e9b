//go:build unix && (real || aws)

package constructs_test

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// cost is what commands took, with their children.
type cost struct {
	wall, cpu time.Duration
	// peakMB is the memory of the largest single process.
	peakMB float64
}

// measure runs a program in the project, and adds what it took.
func (c *cost) measure(b *testing.B, p *harness.Project, program string, args ...string) {
	b.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = p.Dir, p.Environ()
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
	c.wall += time.Since(start)
	c.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	c.peakMB = max(c.peakMB, peak)
}

func (c *cost) report(b *testing.B, name string, runs int) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds()/float64(runs), name+"-s")
	b.ReportMetric(c.cpu.Seconds()/float64(runs), name+"-cpu-s")
	b.ReportMetric(c.peakMB, name+"-MB")
}
