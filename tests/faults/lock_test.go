//go:build unix

package faults_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var lockScenarios = []scenario{unlockFailsForAWhile, unlockOfAPushFails, somebodyElsesLock}

func TestLocks(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, lockScenarios...)
	play(t, harness.OnPath, unlockKeepsFailing, waitsForTheLock, queuedLookalikeUnderTheUsersLog, lockOfAPlanMadeAhead, unlockOfTheProbeFails)
}

func unlockFailsForAWhile(s *scene) {
	s.slow.Release()
	s.backend.RejectTimes(harness.Unlock, "a", http.StatusServiceUnavailable, 2)
	s.Deploy().ExpectExit(0).ExpectStatuses("a=applied child=applied")
	s.backend.ExpectUnlocked()
	s.backend.RejectTimes(harness.Unlock, "a", http.StatusServiceUnavailable, 1)
	s.Run("plan", "a").ExpectExit(0).ExpectStatuses("a=unchanged")
	s.backend.ExpectUnlocked()
}

func unlockKeepsFailing(s *scene) {
	s.slow.Release()
	s.backend.Reject(harness.Unlock, "a", http.StatusServiceUnavailable)
	s.Deploy("*", "--save-timeout", "0s").ExpectExit(1).ExpectStatuses("a=failed child=blocked").ExpectOutput("orchestrator recover")
	s.recover("--save-timeout", "0s").ExpectExit(1)
	s.backend.Heal()
	s.Deploy().ExpectExit(0).ExpectStatuses("a=unchanged child=applied").ExpectOutput("released lock")
	s.backend.ExpectUnlocked()
}

func somebodyElsesLock(s *scene) {
	theirs := s.lookalike("1.11.4", "OperationTypeApply")
	theirs.Who = "colleague@elsewhere"
	s.backend.SetLock("a", theirs)
	s.Deploy("*", "--lock-timeout", "1s").ExpectExit(1).ExpectStatuses("a=failed child=blocked").
		ExpectOutput("held by colleague@elsewhere", "orchestrator unlock a --id "+theirs.ID)
	s.recover().ExpectExit(0)
	s.Run("unlock", "a", "--id", "another-id").ExpectExit(1).ExpectOutput(theirs.ID)
	s.expectHolder(theirs)
	s.Run("unlock", "a", "--id", theirs.ID).ExpectExit(0)
	s.backend.ExpectUnlocked()
}

func waitsForTheLock(s *scene) {
	s.slow.Release()
	s.backend.SetLock("a", s.lookalike("1.11.4", "OperationTypeApply"))
	run := s.Start("deploy", "*", "--auto-approve", "--lock-timeout", "10m")
	run.Await("a refused lock", s.sawStatus(harness.Lock, http.StatusLocked))
	s.backend.FreeLock("a")
	run.Wait().ExpectExit(0).ExpectStatuses("a=applied child=applied")
}

// Terraform exits with 0 when the unlock of a push or an import fails.
func unlockOfAPushFails(s *scene) {
	s.failUpload(harness.Write)
	s.backend.RejectTimes(harness.Unlock, "a", http.StatusServiceUnavailable, 1)
	s.recover().ExpectExit(0).ExpectOutput("which our push left behind")
	s.backend.ExpectUnlocked()
}

// A job on the same machine queued behind us, and has the lock by the time that our Terraform is killed.
func queuedLookalikeUnderTheUsersLog(s *scene) {
	s.Env["TF_LOG"] = "ERROR"
	run := s.midApply()
	theirs := s.backend.Locks()["a"]
	theirs.ID = "queued"
	arrived, release := s.backend.Hold(harness.Unlock, "a")
	s.slow.Release()
	run.Await("our unlock", arrived)
	s.backend.SetLock("a", theirs)
	s.kill(s.slow.ParentPID())
	release()
	run.Wait().ExpectExit(1).ExpectOutput("nothing proves")
	s.expectHolder(theirs)
}

func lockOfAPlanMadeAhead(s *scene) {
	s.slow.Release()
	s.Deploy().ExpectExit(0)
	s.backend.Reject(harness.Unlock, "child", http.StatusServiceUnavailable)
	s.backend.SetLock("a", s.lookalike("1.11.4", "OperationTypeApply"))
	run := s.Start("deploy", "*", "--auto-approve", "--save-timeout", "0s", "--lock-timeout", "10m")
	run.AwaitOutput("saving state")
	run.Signal(syscall.SIGINT)
	result := run.Wait().ExpectExit(130)
	if notes := result.Report().Stacks["child"].Notes; len(notes) != 1 || !strings.Contains(notes[0], "locked") {
		result.Fatalf("the report does not tell of the lock: %q", notes)
	}
}

// The holder lets go just before we ask who it is, and the unlock of that question fails.
func unlockOfTheProbeFails(s *scene) {
	s.backend.SetLock("a", s.lookalike("1.11.4", "OperationTypeApply"))
	s.backend.After(func(r harness.Request) {
		if r.Status == http.StatusLocked && strings.HasPrefix(r.Lock.Operation, "OperationType") {
			s.backend.FreeLock("a")
			s.backend.RejectTimes(harness.Unlock, "a", http.StatusServiceUnavailable, 1)
		}
	})
	s.Deploy().ExpectExit(1)
	s.backend.ExpectUnlocked()
}
