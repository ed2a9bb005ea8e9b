//go:build unix && real

package backends

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := startPostgres(t)
	t.Run("many new stacks apply at once", func(t *testing.T) {
		t.Parallel()
		harness.EachEngine(t, func(t *testing.T, p *harness.Project) { newTrial(t, p, server.newDatabase(t)).manyNewStacks() })
	})
	for name, test := range map[string]func(*trial){
		"sibling failure":  (*trial).siblingFailure,
		"killed terraform": (*trial).killedTerraform,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTrial(t, harness.New(t), server.newDatabase(t)))
		})
	}
}

// Left to itself, the first new stack would lock the whole database until its apply ends.
func (p *trial) manyNewStacks() {
	const count = 6
	slow := p.Slow("slow")
	var stacks []stack
	for i := range count {
		stacks = append(stacks, stack{Name: fmt.Sprint("new", i), Main: slow.Resource()})
	}
	p.Write(stacks...)
	run := p.Start("deploy", "*", "--auto-approve", "--parallelism", fmt.Sprint(count))
	run.Await("all stacks to be applying", func() bool { return slow.Starts() == count || strings.Contains(run.Output(), "failed") })
	slow.Release()
	result := run.Wait().ExpectExit(0)
	for _, s := range stacks {
		p.expectSaved(result, s.Name, "main")
	}
}
