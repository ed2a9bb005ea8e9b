//go:build unix

// Package faults_test breaks runs in every way that the recovery page lists.
package faults_test

import (
	"os"
	"os/user"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// scene is stack a (first, then slow), its dependent child, and a backend whose locks outlive a process.
type scene struct {
	*harness.Project
	t       *testing.T
	backend *harness.Backend
	slow    *harness.Step
}

type scenario func(*scene)

// play runs each scenario as a parallel subtest on the engine.
func play(t *testing.T, engine harness.Engine, scenarios ...scenario) {
	t.Helper()
	for _, run := range scenarios {
		name := filepath.Ext(runtime.FuncForPC(reflect.ValueOf(run).Pointer()).Name())[1:]
		t.Run(string(engine)+"/"+name, func(t *testing.T) {
			t.Parallel()
			run(newScene(t, engine))
		})
	}
}

func newScene(t *testing.T, engine harness.Engine) *scene {
	t.Helper()
	p := harness.New(t)
	p.UseEngine(engine)
	s := &scene{Project: p, t: t, backend: p.UseHTTPBackend(), slow: p.Slow("slow")}
	p.Write(chain("a", s.slow), harness.Stack{Name: "child", Reads: []string{"a"}})
	return s
}

// chain is a stack that creates main, and then slow.
func chain(name string, slow *harness.Step) harness.Stack {
	after := harness.Block{"depends_on": []string{"terraform_data.main"}}
	return harness.Stack{Name: name, Resources: map[string]harness.Block{"slow": harness.Merge(slow.Resource(), after)}}
}

// midApply starts a deploy, and returns once a has finished main and is held in slow.
func (s *scene) midApply(args ...string) *harness.Process {
	s.t.Helper()
	run := s.Start(append([]string{"deploy", "*", "--auto-approve"}, args...)...)
	run.AwaitStep(s.slow)
	return run
}

func (s *scene) recover(args ...string) *harness.Result {
	s.t.Helper()
	return s.Run(append([]string{"recover", "--auto-approve", "--skip-synth"}, args...)...)
}

func (s *scene) expectRecorded(stack string, names ...string) {
	s.t.Helper()
	if got := s.backend.State(stack).Created(); !slices.Equal(got, names) {
		s.t.Fatalf("the state of %s holds %v, want %v", stack, got, names)
	}
}

// expectSavedAndUnlocked checks what an interrupt must leave, and that the next deploy finishes the work.
func (s *scene) expectSavedAndUnlocked() {
	s.t.Helper()
	s.ExpectNoProcesses()
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main")
	id := s.backend.State("a").ID("main")
	s.slow.Release()
	s.Deploy().ExpectExit(0).ExpectNoOutput("not in the state")
	if now := s.backend.State("a").ID("main"); now != id {
		s.t.Fatalf("main was created twice: %s, then %s", id, now)
	}
	s.expectNothingPending()
}

func (s *scene) expectNothingPending() {
	s.t.Helper()
	s.Run("status", "--skip-synth").ExpectExit(0).ExpectOutput("Nothing is unresolved")
}

func (s *scene) expectHolder(want harness.LockInfo) {
	s.t.Helper()
	if got := s.backend.Locks()["a"]; got.ID != want.ID {
		s.t.Fatalf("the lock is %+v, want the other party's %s", got, want.ID)
	}
}

func (s *scene) glob(pattern string) []string {
	s.t.Helper()
	found, err := filepath.Glob(s.Path(pattern))
	if err != nil {
		s.t.Fatal(err)
	}
	return found
}

// terraformPID finds the run's one Terraform that has this subcommand.
func (s *scene) terraformPID(subcommand string) int {
	s.t.Helper()
	return s.findProcess(func(program, rest string) bool {
		return (program == "terraform" || program == "tofu") && strings.HasPrefix(rest, subcommand)
	})
}

func (s *scene) findProcess(matches func(program, rest string) bool) int {
	s.t.Helper()
	for pid, line := range s.Processes() {
		if program, rest, _ := strings.Cut(line, " "); matches(filepath.Base(program), rest) {
			return pid
		}
	}
	s.t.Fatalf("no such process among %v", s.Processes())
	return 0
}

func (s *scene) kill(pid int) {
	s.t.Helper()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		s.t.Fatal(err)
	}
}

// lookalike is the lock of a second job on the same machine: only its ID and its time are not ours.
func (s *scene) lookalike(version, operation string) harness.LockInfo {
	s.t.Helper()
	current, err := user.Current()
	if err != nil {
		s.t.Fatal(err)
	}
	host, _ := os.Hostname()
	return harness.LockInfo{
		ID: "11111111-2222-3333-4444-555555555555", Operation: operation,
		Who: current.Username + "@" + host, Version: version, Created: time.Now().UTC(),
	}
}

func (s *scene) sawStatus(method string, status int) func() bool {
	return func() bool {
		return slices.ContainsFunc(s.backend.Requests(method, "a"), func(r harness.Request) bool { return r.Status == status })
	}
}
