//go:build unix

// Package deploy tests the everyday commands from the outside: order, selection, input and output.
package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

type (
	stack = harness.Stack
	block = harness.Block
)

func TestAStackWaitsForItsOwnDependenciesOnly(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	slow, second := p.Slow("slow"), p.Step("second")
	p.Write(
		stack{Name: "slow", Main: slow.Resource()},
		stack{Name: "first", Group: "nested", Main: p.Step("first").Resource()},
		stack{Name: "second", Reads: []string{"first"}, Main: second.Resource(), Outputs: block{"got": "${terraform_data.main.output.first}"}},
	)
	run := p.Start("apply", "*", "s*", "first", "--auto-approve")
	run.AwaitStep(slow, second)
	slow.Release()
	run.Wait().ExpectExit(0).ExpectStatuses("slow=applied first=applied second=applied")
	p.ExpectOrder("end first", "start second", "end slow")
	if got, want := p.State("second").Outputs["got"].Value, p.State("first").ID("main"); got != want || slow.Starts() != 1 {
		t.Errorf("second read %v, want %s; slow ran %d times", got, want, slow.Starts())
	}
}

func TestDestroyRunsInReverse(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a", Main: p.Step("a").OnDestroy()}, stack{Name: "b", Reads: []string{"a"}, Main: p.Step("b").OnDestroy()})
	p.Deploy("b").ExpectExit(1).ExpectOutput(`"b" depends on "a"`, "--with-dependencies")
	p.Deploy("b", "--with-dependencies").ExpectExit(0).ExpectStatuses("a=applied b=applied")
	p.Destroy("a").ExpectExit(1).ExpectOutput(`"a" is needed by "b"`, "--with-dependents")
	report := p.Destroy("a", "--with-dependents").ExpectExit(0).ExpectStatuses("a=destroyed b=destroyed").Report()
	p.ExpectOrder("end b", "start a")
	if left := slices.Concat(p.State("a").Created(), p.State("b").Created()); len(left) > 0 || report.Stacks["a"].Destroy != 1 {
		t.Errorf("left %v, and reported %+v", left, report)
	}
}

func TestOrderHoldsThroughAStackThatIsLeftOut(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	first := p.Flaky("a")
	p.Write(stack{Name: "a", Main: first.Resource()}, stack{Name: "b", After: []string{"a"}}, stack{Name: "c", After: []string{"b"}, Main: p.Step("c").Resource()})
	p.Deploy("c", "a", "--ignore-missing-stack-dependencies").ExpectExit(1).ExpectStatuses("a=failed c=blocked")
	first.Heal()
	p.Deploy("c", "a", "--ignore-missing-stack-dependencies").ExpectExit(0).ExpectStatuses("a=applied c=applied")
	p.ExpectOrder("end a", "start c")
}

// hashicorp/terraform-cdk#3206 and #1938: a failure took the running siblings down, unsaved and locked.
func TestAFailureNeverTouchesARunningSibling(t *testing.T) {
	t.Parallel()
	for _, parallelism := range []string{"2", "-1"} {
		t.Run(parallelism, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			backend := p.UseHTTPBackend()
			bad, slow := p.Slow("bad").Break(), p.Slow("slow")
			p.Write(
				stack{Name: "bad", Main: bad.Resource()},
				stack{Name: "dependent", Reads: []string{"bad"}},
				stack{Name: "slow", Resources: map[string]block{
					"middle": harness.Merge(slow.Resource(), block{"input": "${terraform_data.main.id}"}),
					"last":   {"input": "${terraform_data.middle.id}"},
				}},
				stack{Name: "waiting", Main: p.Step("waiting").Resource()},
			)
			run := p.Start("deploy", "*", "--auto-approve", "--parallelism", parallelism)
			run.AwaitStep(bad, slow)
			bad.Release()
			run.AwaitOutput("blocked")
			run.AwaitStep(p.Step("waiting"))
			slow.Release()

			result := run.Wait().ExpectExit(1).ExpectStatuses("bad=failed dependent=blocked slow=applied waiting=applied")
			backend.ExpectUnlocked()
			stacks := result.Report().Stacks
			if !strings.Contains(stacks["dependent"].Reason, "bad") || !strings.Contains(stacks["bad"].Reason, "step bad is broken") || stacks["slow"].Add != 3 {
				result.Fatalf("reported %+v", stacks)
			}
			p.Run("plan", "slow", "--detailed-exitcode").ExpectExit(0).ExpectStatuses("slow=unchanged")
		})
	}
}

func TestFailFastStartsNothingNewAndLetsTheRunningFinish(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	bad, slow := p.Slow("bad").Break(), p.Slow("slow")
	p.Write(
		stack{Name: "bad", Main: bad.Resource()}, stack{Name: "dependent", After: []string{"bad"}},
		stack{Name: "slow", Main: slow.Resource()}, stack{Name: "later", After: []string{"slow"}},
	)
	run := p.Start("deploy", "*", "--auto-approve", "--fail-fast")
	run.AwaitStep(bad, slow)
	bad.Release()
	run.AwaitOutput("blocked")
	slow.Release()
	run.Wait().ExpectExit(1).ExpectStatuses("bad=failed dependent=blocked slow=applied later=cancelled")
}
