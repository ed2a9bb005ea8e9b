//go:build unix

package ci

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// deployApart deploys each stack from a checkout of its own, all at once, and checks that the ledger knows them all.
func deployApart(t *testing.T, p *harness.Project, count int) {
	t.Helper()
	stacks := numbered(count)
	p.Write(stacks...)
	var runs []*harness.Process
	var names []string
	for _, stack := range stacks {
		runs = append(runs, p.Checkout().Start("deploy", stack.Name, "--auto-approve", "--lock-timeout", "3m"))
		names = append(names, stack.Name)
	}
	for _, run := range runs {
		run.Wait().ExpectExit(0)
	}
	expectWaves(t, p.Checkout().Run("matrix", "--changed"), "[]")
	p.Write(stacks[0])
	if result := p.Checkout().Run("plan").ExpectExit(0); !slices.Equal(result.Report().Orphans, names[1:]) {
		result.Fatalf("want the orphans %v", names[1:])
	}
}

func TestConcurrentCheckoutsShareTheLedger(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	deployApart(t, p, 4)
	backend.ExpectUnlocked()
}

func TestUnreachableLedgerChangesNothing(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	p.Write(harness.Stack{Name: "a"})
	backend.Reject(harness.Read, ledgerState, http.StatusForbidden)
	p.Deploy().ExpectExit(1).ExpectOutput("cannot read the shared ledger")
	if result := p.Run("matrix", "--changed").ExpectExit(1); result.Stdout != "" || backend.Raw("a") != nil {
		result.Fatalf("it went on without the ledger")
	}
}

func TestLedgerThatCouldLoseEntriesIsRefused(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	for want, config := range map[string]harness.Block{
		"lock_address":    {"address": backend.URL + "/ledger"},
		"share one state": backend.Config("a"),
	} {
		p.Settings["ledger"] = harness.Block{"backend": "http", "config": config}
		p.Write(harness.Stack{Name: "a"})
		p.Deploy().ExpectExit(1).ExpectOutput(want)
	}
	if created := backend.State("a").Created(); created != nil {
		t.Errorf("it created %v", created)
	}
}

func TestLedgerLockOfAKilledRunIsRecovered(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	p.Write(harness.Stack{Name: "a"})
	arrived, answer := backend.Hold(harness.Write, ledgerState)
	run := p.Start("deploy", "--auto-approve")
	run.Await("the ledger's write", arrived)
	p.KillAll()
	answer()
	if len(backend.Locks()) != 1 {
		t.Fatalf("the kill left the locks %v", backend.Locks())
	}
	p.Run("recover", "--auto-approve").ExpectExit(0)
	backend.ExpectUnlocked()
	p.Checkout().Deploy().ExpectExit(0)
}

func TestLostRunnerIsClearedByHand(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	slow := p.Slow("slow")
	p.Write(harness.Stack{Name: "a", Main: slow.Resource()})
	p.Checkout().Start("deploy", "--auto-approve").AwaitStep(slow)
	p.KillAll()
	slow.Release()
	backend.FreeLock("a")
	backend.SetLock(ledgerState, harness.LockInfo{ID: "stale", Who: "runner@gone"})

	p.Run("unlock", "@ledger", "--id", "stale").ExpectExit(0)
	p.Deploy().ExpectExit(1).ExpectOutput("began to change a", "ci release")
	p.Run("ci", "release", "b").ExpectExit(1)
	p.Run("ci", "release", "a").ExpectExit(0)
	p.Deploy().ExpectExit(0)
	if slow.Starts() != 2 || strings.Contains(string(backend.Raw(ledgerState)), "hold-") {
		t.Errorf("it applied %d times, or a hold is left", slow.Starts())
	}
}
