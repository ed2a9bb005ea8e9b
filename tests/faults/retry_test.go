//go:build unix

package faults_test

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestRetries(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, retryPlansAgain, mistakeIsNotRetried, resume)
}

func retryPlansAgain(s *scene) {
	good := s.Step("good")
	a := chain("a", s.slow.Break().Release())
	a.Main = good.Resource()
	s.Write(a)
	s.Run("plan", "--out", "approved").ExpectExit(0)
	run := s.Start("deploy", "--plan", "approved", "--retries", "20")
	run.AwaitOutput("retry 1 of 20")
	s.slow.Heal()
	run.Wait().ExpectExit(0).ExpectStatuses("a=applied")
	if good.Starts() != 1 {
		s.t.Fatalf("the good resource was created %d times", good.Starts())
	}
}

func mistakeIsNotRetried(s *scene) {
	s.Write(harness.Stack{Name: "a", Main: harness.Block{"input": "${var.undeclared}"}})
	s.Deploy("*", "--retries", "3").ExpectExit(1).ExpectNoOutput("retry 1")
}

func resume(s *scene) {
	stacks := []harness.Stack{
		chain("a", s.slow.Break().Release()), {Name: "child", Reads: []string{"a"}}, {Name: "done"}, {Name: "edited"}, {Name: "other"},
	}
	s.Write(stacks...)
	s.Deploy("!other").ExpectExit(1).ExpectStatuses("a=failed child=blocked done=applied edited=applied")
	s.slow.Heal()
	stacks[3].Main = harness.Block{"input": "new"}
	s.Write(stacks...)
	s.Deploy("--resume").ExpectExit(0).ExpectStatuses("a=applied child=applied done=skipped edited=applied")
}
