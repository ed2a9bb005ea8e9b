//go:build unix

package faults_test

import (
	"net/http"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var lockScenarios = []scenario{unlockFailsForAWhile, somebodyElsesLock}

func TestLocks(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, lockScenarios...)
	play(t, harness.OnPath, unlockKeepsFailing, waitsForTheLock)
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
