//go:build unix

package faults_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var signalScenarios = []scenario{manySignalsAreOneInterrupt, interruptInPlan, interruptInDestroy, deliberateKill}

func TestSignals(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, signalScenarios...)
	play(t, harness.OnPath, sigterm, sighup, interruptInInit, interruptAtThePrompt, killAfter, stackTimeout, closedOutput, stalledOutput,
		backendHangsAfterTheApply)
}

func sigterm(s *scene) { interrupted(s, syscall.SIGTERM, 143) }
func sighup(s *scene)  { interrupted(s, syscall.SIGHUP, 129) }

func interrupted(s *scene, signal syscall.Signal, status int) {
	run := s.midApply()
	run.SignalGroup(signal)
	run.Wait().ExpectExit(status).ExpectStatuses("a=cancelled child=cancelled")
	s.expectSavedAndUnlocked()
}

// saving interrupts a run, and returns while its Terraform waits for the answer to a state write.
func (s *scene) saving(args ...string) (run *harness.Process, release func()) {
	run = s.midApply(args...)
	arrived, release := s.backend.Hold(harness.Write, "a")
	run.SignalGroup(syscall.SIGINT)
	harness.Eventually(s.t, "the write that an interrupt causes", arrived)
	return run, release
}

func manySignalsAreOneInterrupt(s *scene) {
	recorder := s.Record("")
	run, release := s.saving()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		run.SignalGroup(signal)
	}
	run.AwaitOutput("still saving the state of a")
	release()
	run.Wait().ExpectExit(130).ExpectStatuses("a=cancelled child=cancelled")
	if calls := recorder.Calls("apply"); len(calls) != 1 || calls[0].Interrupts != 1 {
		s.t.Fatalf("want one apply with one interrupt, got %+v", calls)
	}
	s.expectSavedAndUnlocked()
}

func interruptInPlan(s *scene) {
	arrived, release := s.backend.Hold(harness.Lock, "a")
	run := s.Start("plan")
	run.Await("the plan's lock", arrived)
	run.SignalGroup(syscall.SIGINT)
	run.AwaitOutput("starting nothing new")
	release()
	run.Wait().ExpectExit(130)
	s.backend.ExpectUnlocked()
	s.Run("plan").ExpectExit(0).ExpectStatuses("a=changes child=changes")
}

func interruptInInit(s *scene) {
	arrived, release := s.backend.Hold(harness.Read, "a")
	run := s.Start("deploy", "*", "--auto-approve")
	run.Await("the first read of the state", arrived)
	run.SignalGroup(syscall.SIGINT)
	run.AwaitOutput("starting nothing new")
	release()
	run.Wait().ExpectExit(130).ExpectStatuses("a=cancelled child=cancelled")
	if locks := s.backend.Requests(harness.Lock, ""); len(locks) > 0 {
		s.t.Fatalf("something started after the interrupt: %+v", locks)
	}
}

func interruptAtThePrompt(s *scene) {
	run := s.Launch(harness.Command{Args: []string{"deploy", "*"}, Terminal: true})
	run.AwaitOutput("(yes/no)")
	run.Type("\x03")
	run.Wait().ExpectExit(130).ExpectStatuses("a=cancelled child=cancelled")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a")
}

func interruptInDestroy(s *scene) {
	s.Write(harness.Stack{Name: "a", Main: s.slow.OnDestroy(), Resources: map[string]harness.Block{
		"leaf": {"depends_on": []string{"terraform_data.main"}},
	}})
	s.Deploy().ExpectExit(0)
	run := s.Start("destroy", "a", "--auto-approve")
	run.AwaitStep(s.slow)
	run.SignalGroup(syscall.SIGINT)
	run.Wait().ExpectExit(130).ExpectStatuses("a=cancelled")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main")
}

func deliberateKill(s *scene) {
	run, release := s.saving()
	run.Signal(syscall.SIGQUIT)
	run.Wait().ExpectExit(130).ExpectStatuses("a=failed child=blocked").ExpectOutput("orchestrator recover")
	release()
	s.ExpectNoProcesses()
	s.Run("status", "--skip-synth").ExpectOutput("a: ", "locked")
	s.recover().ExpectExit(0)
	s.backend.ExpectUnlocked()
}

func killAfter(s *scene) {
	s.backend.Before(func(r harness.Request) {
		if r.Method == harness.Write {
			<-s.t.Context().Done()
		}
	})
	run := s.midApply("--kill-after", "1ms")
	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(130).ExpectOutput("terraform_data.main (created; id=")
	s.backend.ExpectUnlocked()
}

// Wherever the timeout finds the stack, the outcome must be the same.
func stackTimeout(s *scene) {
	s.Deploy("*", "--stack-timeout", "2s").ExpectExit(1).ExpectStatuses("a=failed child=blocked").ExpectOutput("--stack-timeout was reached")
	s.backend.ExpectUnlocked()
	s.expectNothingPending()
}

func closedOutput(s *scene) {
	reader, writer := s.pipe()
	run := s.Launch(harness.Command{Args: []string{"deploy", "*", "--auto-approve"}, Stdout: writer, Stderr: writer})
	run.AwaitStep(s.slow)
	_ = reader.Close()
	s.slow.Release()
	run.Wait().ExpectExit(0).ExpectStatuses("a=applied child=applied")
	s.backend.ExpectUnlocked()
}

func stalledOutput(s *scene) {
	s.Write(harness.Stack{Name: "a", Main: harness.Provisioner("yes 'far more than a pipe holds' | head -n 5000")}, harness.Stack{Name: "child", Reads: []string{"a"}})
	_, writer := s.pipe()
	run := s.Launch(harness.Command{Args: []string{"deploy", "*", "--auto-approve"}, Stdout: writer, Stderr: writer})
	run.Wait().ExpectExit(0).ExpectStatuses("a=applied child=applied")
	s.backend.ExpectUnlocked()
}

func (s *scene) pipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func backendHangsAfterTheApply(s *scene) {
	run := s.midApply("--save-timeout", "1s")
	hanging := make(chan struct{}, 1)
	s.backend.Before(func(r harness.Request) {
		if r.Method == harness.Read && r.Stack == "a" && s.backend.Locks()["a"].ID == "" {
			select {
			case hanging <- struct{}{}:
			default:
			}
			<-s.t.Context().Done()
		}
	})
	s.slow.Release()
	run.Await("the read after the apply", func() bool { return len(hanging) > 0 })
	run.Signal(syscall.SIGTERM)
	run.Wait().ExpectExit(143)
	s.expectRecorded("a", "main", "slow")
}
