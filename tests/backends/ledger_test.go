//go:build unix && real

package backends

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// The backends of lockCases run it there.
func TestSharedLedger(t *testing.T) {
	t.Parallel()
	t.Run("pg", func(t *testing.T) {
		t.Parallel()
		server := startPostgres(t)
		harness.EachEngine(t, func(t *testing.T, p *harness.Project) { newTrial(t, p, server.newDatabase(t)).sharedLedger() })
	})
	t.Run("cloud", func(t *testing.T) {
		t.Parallel()
		p := harness.New(t)
		newTrial(t, p, newHosted(t, p, "cloud")).sharedLedger()
	})
}

// sharedLedger deploys each stack from a checkout of its own, all at once, and prunes them from another.
func (p *trial) sharedLedger() {
	kind, config := p.store.config("ledger")
	p.Settings = block{"ledger": block{"backend": kind, "config": config}}
	stacks := []stack{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	p.Write(stacks...)
	var runs []*harness.Process
	for _, s := range stacks {
		runs = append(runs, p.Checkout().Start("deploy", s.Name, "--auto-approve", "--lock-timeout", "3m"))
	}
	for _, run := range runs {
		run.Wait().ExpectExit(0)
	}
	p.Write(stacks[0])
	result := p.Checkout().Deploy("--prune", "--changed").ExpectExit(0).ExpectStatuses("a=skipped b=destroyed c=destroyed")
	p.expectSaved(result, "a", "main")
	p.expectSaved(result, "b", "")
	p.expectSaved(result, "ledger", "")
}
