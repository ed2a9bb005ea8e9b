//go:build unix

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// markerVariable is inherited by every process that a project's commands start, and by no other.
const markerVariable = "E2E_PROJECT"

// Processes returns the command line of every live process that the project's commands started, by id.
func (p *Project) Processes() map[int]string {
	marker := markerVariable + "=" + p.scratch
	found := map[int]string{}
	if runtime.GOOS != "linux" {
		for line := range strings.Lines(must(output(exec.Command("ps", "-AEww", "-o", "pid=,command=")))(p.t)) {
			if fields := strings.Fields(line); strings.Contains(strings.Join(fields, " ")+" ", marker+" ") {
				found[must(strconv.Atoi(fields[0]))(p.t)] = strings.Join(fields[1:], " ")
			}
		}
		return found
	}
	for _, dir := range must(filepath.Glob("/proc/[0-9]*"))(p.t) {
		// A process that has just ended, or is someone else's, cannot be read.
		if environ, _ := os.ReadFile(dir + "/environ"); strings.Contains(string(environ), marker+"\x00") {
			commandLine, _ := os.ReadFile(dir + "/cmdline")
			found[must(strconv.Atoi(filepath.Base(dir)))(p.t)] = strings.TrimSpace(strings.ReplaceAll(string(commandLine), "\x00", " "))
		}
	}
	return found
}

// ExpectNoProcesses waits until all that the project's commands started has ended by itself.
func (p *Project) ExpectNoProcesses() {
	p.t.Helper()
	if !poll(time.Minute, func() bool { return len(p.Processes()) == 0 }) {
		p.t.Fatalf("still running: %v", p.Processes())
	}
}

// KillAll kills all that the project's commands started, as the loss of the machine would: everything
// is stopped first, so that no process can react to the death of another.
func (p *Project) KillAll() {
	p.t.Helper()
	Eventually(p.t, "the killed processes to end", func() bool {
		processes := p.Processes()
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for pid := range processes {
				_ = syscall.Kill(pid, signal) // It may have ended by itself.
			}
		}
		return len(processes) == 0
	})
}
