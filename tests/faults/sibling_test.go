//go:build unix

package faults_test

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var siblingScenarios = []scenario{siblingFailsWithEverySlotFull, siblingFailsWithNoLimit}

func TestSiblings(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, siblingScenarios...)
}

func siblingFailsWithEverySlotFull(s *scene) { siblingFails(s, "2") }
func siblingFailsWithNoLimit(s *scene)       { siblingFails(s, "-1") }

func siblingFails(s *scene, parallelism string) {
	bad := s.Slow("bad")
	s.Write(chain("a", s.slow), chain("bad", bad), harness.Stack{Name: "behind", Reads: []string{"bad"}}, harness.Stack{Name: "queued"})
	run := s.midApply("--parallelism", parallelism)
	run.AwaitStep(bad)
	bad.Break().Release()
	run.Await("the queued stack, and the failed one's unlock", func() bool {
		return len(s.backend.State("queued").Created()) > 0 && s.backend.Locks()["bad"].ID == ""
	})
	s.slow.Release()
	run.Wait().ExpectExit(1).ExpectStatuses("a=applied bad=failed behind=blocked queued=applied")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main", "slow")
	s.expectRecorded("bad", "main")
	s.Run("plan", "a", "--detailed-exitcode").ExpectExit(0)
}
