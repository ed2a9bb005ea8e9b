//go:build unix

package deploy

import (
	"bytes"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestAChangedBackendNeedsMigrateState(t *testing.T) {
	t.Parallel()
	for name, removed := range map[string]string{"as left": "nothing", "output folder deleted": "cdktf.out"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			p.Write(stack{Name: "a"})
			p.Deploy().ExpectExit(0)
			id := p.State("a").ID("main")

			backend := p.UseHTTPBackend()
			p.Write(stack{Name: "a"})
			p.Remove(removed)
			p.Deploy().ExpectExit(1).ExpectOutput("--migrate-state")
			if backend.Raw("a") != nil {
				t.Fatal("the refused deploy wrote to the new backend")
			}
			p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("a=unchanged")
			p.Deploy().ExpectExit(0).ExpectStatuses("a=unchanged")
			backend.ExpectUnlocked()
			if got := backend.State("a").ID("main"); got != id {
				t.Errorf("the new backend holds %q, want %q", got, id)
			}
		})
	}
}

func TestMigrationNeverOverwritesAPopulatedDestination(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"}, stack{Name: "other"})
	p.Deploy().ExpectExit(0)
	ours, theirs := p.ReadFile("terraform.a.tfstate"), []byte(p.ReadFile("terraform.other.tfstate"))

	backend := p.UseHTTPBackend()
	backend.SetRaw("a", theirs)
	p.Write(stack{Name: "a"}, stack{Name: "other"})
	p.Deploy("a", "--migrate-state").ExpectExit(1).ExpectOutput("already holds another state")
	// The attempt must not have switched the stack to the other state either.
	p.Destroy("a").ExpectExit(1)
	if !bytes.Equal(backend.Raw("a"), theirs) || p.ReadFile("terraform.a.tfstate") != ours {
		t.Error("a state changed")
	}
}

func TestLocalWorkspacesSurviveEveryInit(t *testing.T) {
	t.Parallel()
	localWorkspacesSurviveEveryInit(t, harness.New(t))
}

func localWorkspacesSurviveEveryInit(_ *testing.T, p *harness.Project) {
	p.Write(stack{Name: "a"})
	for _, status := range []string{"a=applied", "a=unchanged"} {
		for _, workspace := range []string{"dev", "default"} {
			p.Env["TF_WORKSPACE"] = workspace
			p.Deploy().ExpectExit(0).ExpectStatuses(status)
		}
		p.Remove("cdktf.out/stacks/a/.terraform")
	}
}

func TestAStateInTheStacksFolderIsMigrated(t *testing.T) {
	t.Parallel()
	aStateInTheStacksFolderIsMigrated(t, harness.New(t))
}

func aStateInTheStacksFolderIsMigrated(t *testing.T, p *harness.Project) {
	const old = "cdktf.out/stacks/a/terraform.tfstate"
	p.Backend = func(string) (string, block) { return "local", block{"path": "terraform.tfstate"} }
	p.Write(stack{Name: "a"})
	p.Deploy().ExpectExit(0)
	before := p.ReadFile(old)

	backend := p.UseHTTPBackend()
	p.Write(stack{Name: "a"})
	p.Remove(".orchestrator")
	p.Remove("cdktf.out/stacks/a/.terraform")
	p.Deploy().ExpectExit(1).ExpectOutput("--migrate-state")
	p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("a=unchanged")
	p.Write(stack{Name: "a", Main: block{"input": "changed"}})
	p.Deploy().ExpectExit(0).ExpectStatuses("a=applied")
	if backend.State("a").ID("main") != harness.ParseState(t, []byte(before)).ID("main") || p.ReadFile(old) != before {
		t.Error("the state was not copied, or the old one has changed")
	}
}

func TestASingleStateGetsOnlyTheSelectedWorkspace(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	p.Env["TF_WORKSPACE"] = "prod"
	p.Deploy().ExpectExit(0)

	delete(p.Env, "TF_WORKSPACE")
	backend := p.UseHTTPBackend()
	p.Write(stack{Name: "a"})
	result := p.Run("plan", "--migrate-state").ExpectExit(0).ExpectOutput("stay in the old backend: prod")
	if backend.Raw("a") != nil {
		result.Fatalf("the default workspace got prod's state")
	}
}

func TestMigrateStateWarnsOfAnEmptyStateWithNoSource(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.UseHTTPBackend()
	p.Write(stack{Name: "a"})
	p.Deploy("--migrate-state").ExpectExit(0).ExpectOutput("copied nothing")
	p.Checkout().Deploy("--migrate-state").ExpectExit(0).ExpectNoOutput("copied nothing")
}
