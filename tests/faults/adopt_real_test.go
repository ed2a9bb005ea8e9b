//go:build linux && real

package faults_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestAPlaceholderIDIsNeverImportedAsAPassword(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	backend, slow := p.UseHTTPBackend(), p.Slow("slow")
	p.Write(harness.Stack{
		Name: "a", Main: harness.Merge(slow.Resource(), harness.Block{"depends_on": []string{"random_password.db", "random_id.name"}}),
		Extra: harness.Block{"resource": harness.Block{
			"random_password": harness.Block{"db": harness.Block{"length": 24}}, "random_id": harness.Block{"name": harness.Block{"byte_length": 4}},
		}},
	})
	run := p.Start("deploy", "--auto-approve")
	run.AwaitStep(slow)
	if err := syscall.Kill(slow.ParentPID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	run.Wait().ExpectExit(1)
	p.Run("recover", "--adopt", "--auto-approve").ExpectExit(0).ExpectOutput("random_password.db cannot be imported")
	if got := backend.State("a").Created(); !slices.Equal(got, []string{"name"}) {
		t.Errorf("the state holds %v", got)
	}
}
