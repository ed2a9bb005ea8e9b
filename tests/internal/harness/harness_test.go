//go:build unix

package harness

import (
	"slices"
	"syscall"
	"testing"
)

// The other tests trust the harness, so it is held to bare Terraform, with no orchestrator.

func TestWrittenStacksDeployOnBareTerraform(t *testing.T) {
	t.Parallel()
	p := New(t)
	p.Write(
		Stack{Name: "b", Reads: []string{"a"}, Outputs: Block{"got": "${upper(" + Expr("a", `terraform_data.main.output["k"]`) + ")}"}},
		Stack{Name: "a", Group: "grp", Main: Block{"input": Block{"k": "v"}}},
	)
	p.Synth()
	for _, stack := range []string{"a", "b"} {
		p.Terraform(stack, "init").ExpectExit(0)
		p.Terraform(stack, "apply", "-auto-approve").ExpectExit(0)
	}
	if got := p.State("b").Outputs["got"].Value; got != "V" {
		t.Errorf("b read %v", got)
	}
	if a := p.State("a"); a.ID("main") == "" || a.Outputs["cross-stack-output-terraform_datamainid"].Value != a.ID("main") {
		t.Errorf("a exports %v", a.Outputs)
	}
}

func TestAnInterruptPassesThroughTheRecorder(t *testing.T) {
	t.Parallel()
	p := New(t)
	backend, recorder, slow := p.UseHTTPBackend(), p.Record(""), p.Slow("slow")
	p.Write(Stack{Name: "a", Resources: map[string]Block{"slow": Merge(slow.Resource(), Block{"depends_on": []string{"terraform_data.main"}})}})
	p.Synth()
	p.Terraform("a", "init").ExpectExit(0)

	run := p.Launch(Command{Program: recorder.Path, Args: []string{"apply"}, Dir: "cdktf.out/stacks/a", Terminal: true})
	run.AwaitOutput("Enter a value")
	run.Type("yes\r")
	run.AwaitStep(slow)
	if _, ok := p.Processes()[slow.ParentPID()]; !ok {
		t.Errorf("Terraform is not among %v", p.Processes())
	}
	p.Terraform("a", "force-unlock", "-force", "another-id").ExpectExit(1)
	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(1)
	slow.Release()

	backend.ExpectUnlocked()
	if got := backend.State("a").Created(); !slices.Equal(got, []string{"main"}) {
		t.Errorf("the state holds %v", got)
	}
	if calls := recorder.Calls("apply"); len(calls) != 1 || calls[0].Stack != "a" || calls[0].Interrupts != 1 || calls[0].End == 0 {
		t.Errorf("recorded %+v", calls)
	}

	backend.RejectTimes(Lock, "a", 503, 1)
	p.Terraform("a", "plan").ExpectExit(1)
	p.Terraform("a", "plan").ExpectExit(0)
}
