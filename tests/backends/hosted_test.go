//go:build unix && real

package backends

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestHosted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*trial, *hosted){
		"sibling failure":  func(p *trial, _ *hosted) { p.siblingFailure() },
		"failed upload":    func(p *trial, h *hosted) { p.failedUpload(h.failNext) },
		"outage":           func(p *trial, h *hosted) { p.outage(h.failNext, "unlock", "app", "--id", "acme/app") },
		"killed terraform": lockOfNoKnownHolder,
		"remote execution": remoteExecution,
		"second init":      secondInit,
		"migration":        migrationThereAndBack,
		"no provider":      pushWithoutProviders,
	} {
		for _, backend := range []string{"cloud", "remote"} {
			t.Run(backend+" "+name, func(t *testing.T) {
				t.Parallel()
				p := harness.New(t)
				h := newHosted(t, p, backend)
				test(newTrial(t, p, h), h)
			})
		}
	}
}

// Nothing shows that the lock of a killed Terraform is still its own, so freeing it is left to the user.
func lockOfNoKnownHolder(p *trial, h *hosted) {
	const command = "unlock app --id acme/app"
	p.killTerraform().ExpectOutput(command)
	if result := p.Deploy().ExpectExit(1).ExpectOutput(command); !h.isLocked("app") {
		result.Fatalf("the lock was broken")
	}
	p.Run("unlock", "app", "--id", "acme/app", "--auto-approve").ExpectExit(0)
	p.expectSaved(p.Deploy().ExpectExit(0), "app", "main slow")
}

func remoteExecution(p *trial, h *hosted) {
	h.executeRemotely(p.Project)
	p.Write(stack{Name: "base", Variables: map[string]block{"name": {}}, Main: block{"input": "${var.name}"}},
		stack{Name: "reader", Outputs: block{"read": harness.Ref("base", "terraform_data.main.output")}})
	result := p.Deploy("*", "--var", "name=given").ExpectExit(0).ExpectStatuses("base=applied reader=applied")
	if result.ExpectOutput("Creation complete", "not journaled one by one"); h.backend == "remote" {
		result.ExpectOutput("applied directly", "vanished resources are not detected")
	} else {
		result.ExpectNoOutput("applied directly", "not detected") // It keeps saved plans, and lets us read them.
	}
	if read := h.state("reader").Outputs["read"].Value; read != "given" || result.Report().Stacks["base"].Add != 1 {
		result.Fatalf("the reader read %v, and the report has %+v", read, result.Report().Stacks["base"])
	}
	p.Run("plan", "base", "--var", "name=other").ExpectExit(0).ExpectStatuses("base=changes")
	run := p.Launch(harness.Command{Args: []string{"destroy", "*", "--var", "name=given"}, Terminal: true})
	run.AwaitOutput("Destroy all of this?")
	run.Type("yes\r")
	p.expectSaved(run.Wait().ExpectExit(0).ExpectStatuses("base=destroyed reader=destroyed"), "base", "")
}

// These backends want the providers' schemas with each state, and a push has none to give.
func pushWithoutProviders(p *trial, _ *hosted) {
	p.Write(stack{Name: "app", Extra: block{"resource": block{"random_id": block{"id": block{"byte_length": 2}}}}})
	p.Deploy().ExpectExit(0)
	p.expectSaved(p.Run("forget", "app", "terraform_data.main", "--auto-approve").ExpectExit(0), "app", "id")
}

func secondInit(p *trial, _ *hosted) {
	p.Write(stack{Name: "app"})
	p.Deploy().ExpectExit(0)
	p.Write(stack{Name: "app", Extra: block{"resource": block{"random_id": block{"id": block{"byte_length": 2}}}}})
	p.expectSaved(p.Deploy().ExpectExit(0).ExpectOutput("initializing"), "app", "id main")
}

func migrationThereAndBack(p *trial, h *hosted) {
	local := func(path string) func(string) (string, block) {
		return func(string) (string, block) { return "local", block{"path": path} }
	}
	p.Backend = local("terraform.tfstate")
	p.Write(stack{Name: "app"})
	p.Deploy().ExpectExit(0)
	for _, p.Backend = range []func(string) (string, block){h.config, local(p.Path("back.tfstate"))} {
		p.Write(stack{Name: "app"})
		p.Deploy().ExpectExit(1).ExpectOutput("--migrate-state")
		p.expectSaved(p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("app=unchanged"), "app", "main")
	}
}
