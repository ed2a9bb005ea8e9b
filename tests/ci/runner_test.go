//go:build linux && real

package ci

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// The results of a job or a step, in GitHub's words.
const success, failure, cancelled, skipped = "success", "failure", "cancelled", "skipped"

// An event starts a pipeline.
type event int

const (
	push event = iota
	pullRequest
	schedule
)

// A run is one pipeline on a stand-in for a CI service. It runs the pipeline's own scripts, every
// job in a new checkout and at once with all others whose needs allow it.
type run struct {
	t *testing.T
	p *harness.Project
	// dir holds the jobs' machines, which are deleted as the jobs end, and the artifacts, which stay.
	dir    string
	cancel chan struct{}
	group  sync.WaitGroup

	mutex   sync.Mutex
	results map[string]string
	logs    map[string]string
	ended   map[string]chan struct{}
}

func newRun(t *testing.T, p *harness.Project) *run {
	r := &run{t: t, p: p, cancel: make(chan struct{}), results: map[string]string{}, logs: map[string]string{}, ended: map[string]chan struct{}{}}
	r.dir = must(os.MkdirTemp(p.Scratch(""), "pipeline"))
	t.Cleanup(func() {
		if !r.cancelled() {
			close(r.cancel)
		}
		r.group.Wait()
		if t.Failed() {
			for _, id := range slices.Sorted(maps.Keys(r.logs)) {
				t.Logf("=== %s: %s\n%s", id, r.results[id], r.logs[id])
			}
		}
	})
	return r
}

// start runs each job once those that it waits for have ended. work gets their results.
func (r *run) start(waits map[string][]string, work func(id string, earlier map[string]string) string) {
	for id := range waits {
		r.ended[id] = make(chan struct{})
	}
	for id, needs := range waits {
		r.group.Go(func() {
			defer close(r.ended[id])
			earlier := map[string]string{}
			for _, need := range needs {
				<-r.ended[need]
				earlier[need] = r.result(need)
			}
			result := work(id, earlier)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.results[id] = result
		})
	}
}

func (r *run) result(id string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.results[id]
}

func (r *run) log(id string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.logs[id]
}

// await waits until the condition holds. It fails the test if the pipeline ends first.
func (r *run) await(what string, holds func() bool) {
	r.t.Helper()
	harness.Eventually(r.t, what, func() bool {
		r.mutex.Lock()
		over := len(r.results) == len(r.ended)
		r.mutex.Unlock()
		return over || holds()
	})
	if !holds() {
		r.t.Fatalf("the pipeline ended without %s", what)
	}
}

func (r *run) cancelled() bool {
	select {
	case <-r.cancel:
		return true
	default:
		return false
	}
}

// expect waits for the end, and checks the jobs that were not skipped against a list such as "a=success b=failure".
func (r *run) expect(results string) *run {
	r.t.Helper()
	r.group.Wait()
	var got []string
	for id, result := range r.results {
		if result != skipped {
			got = append(got, id+"="+result)
		}
	}
	slices.Sort(got)
	if want := slices.Sorted(strings.FieldsSeq(results)); !slices.Equal(got, want) {
		r.t.Fatalf("the jobs ended as %v, want %v", got, want)
	}
	return r
}

// artifact returns the path of the one kept file whose path holds all of the parts, or "".
func (r *run) artifact(parts ...string) (found string) {
	r.t.Helper()
	root := filepath.Join(r.dir, "artifacts")
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(path[len(root):], part) }) {
			if found != "" {
				r.t.Fatalf("both %s and %s match %q", found, path, parts)
			}
			found = path
		}
		return err
	}))
	return found
}

func (r *run) report() (report harness.Report) {
	r.t.Helper()
	r.p.ReadJSON(r.artifact("/report/", "/report.json"), &report)
	return report
}

// A machine is where one job runs.
type machine struct {
	run           *run
	id, dir, repo string
	env           map[string]string
}

const machineVariable = "RUNNER_TRACKING_ID"

func (r *run) newMachine(id string) *machine {
	dir := filepath.Join(r.dir, id)
	m := &machine{run: r, id: id, dir: dir, repo: filepath.Join(dir, "repo of "+id), env: maps.Clone(r.p.Env)}
	m.env[machineVariable], m.env["CI"] = dir, "true"
	delete(m.env, keyVariable)
	check(os.MkdirAll(m.repo, 0o755))
	return m
}

// checkout copies the project but for what git would ignore.
func (m *machine) checkout() {
	for _, entry := range must(os.ReadDir(m.run.p.Dir)) {
		if entry.Name() != "cdktf.out" && entry.Name() != ".orchestrator" {
			copyInto(m.repo, m.run.p.Path(entry.Name()))
		}
	}
}

func (m *machine) discard() {
	m.killAll()
	check(os.RemoveAll(m.dir))
}

// A signal is sent to a step's entry process, which then has so long to exit.
type signal struct {
	number syscall.Signal
	grace  time.Duration
}

// shell runs a script. If the run is cancelled it sends the signals, and then kills all of the job's processes.
func (m *machine) shell(script, dir string, env map[string]string, onCancel []signal) string {
	file, log := filepath.Join(m.dir, "script"), must(os.Create(filepath.Join(m.dir, "log")))
	defer log.Close()
	check(os.WriteFile(file, []byte(script), 0o600))
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", file)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(m.repo, dir), log, log
	for _, variables := range []map[string]string{m.env, env} {
		for name, value := range variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	check(cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The process state has the result.
		close(exited)
	}()
	defer func() { m.note("$ %s\n%s", script, must(os.ReadFile(log.Name()))) }()
	cancel := m.run.cancel
	if onCancel == nil {
		cancel = nil
	}
	select {
	case <-exited:
		if cmd.ProcessState.Success() {
			return success
		}
		return failure
	case <-cancel:
	}
	for _, s := range onCancel {
		_ = cmd.Process.Signal(s.number) // It may have just exited.
		select {
		case <-exited:
			return cancelled
		case <-time.After(s.grace):
		}
	}
	m.killAll()
	m.note("killed\n") // Tests wait for this line, so it must follow the kill.
	<-exited
	return cancelled
}

func (m *machine) killAll() {
	for alive := true; alive; {
		var own []int
		for pid := range m.run.p.Processes() {
			if environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(environ, []byte(machineVariable+"="+m.dir+"\x00")) {
				own = append(own, pid)
			}
		}
		// All stop first, so that none can react to the death of another.
		for _, number := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, pid := range own {
				_ = syscall.Kill(pid, number) // It may have just exited.
			}
		}
		alive = len(own) > 0
	}
}

func (m *machine) note(format string, args ...any) {
	m.run.mutex.Lock()
	defer m.run.mutex.Unlock()
	m.run.logs[m.id] += fmt.Sprintf(format, args...)
}

// copyInto copies a file or a folder into dir, and reports whether it exists.
func copyInto(dir, path string) bool {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	check(os.MkdirAll(dir, 0o755))
	if output, err := exec.Command("cp", "-R", path, dir).CombinedOutput(); err != nil {
		panic(string(output))
	}
	return true
}

// must and check panic, since jobs run outside the test's goroutine. Only a fault of the runner trips them.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
