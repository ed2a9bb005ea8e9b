//go:build unix && real

package deploy

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestMigrationTakesEveryWorkspaceAndKeepsReadsWorking(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, func(t *testing.T, p *harness.Project) {
		keepStateIn := func(dir string) {
			p.Backend = func(name string) (string, block) {
				return "local", block{"path": p.Path(dir + "/" + name + ".tfstate"), "workspace_dir": p.Path(dir + "/" + name)}
			}
			p.Write(stack{Name: "a"}, stack{Name: "b", Reads: []string{"a"}})
		}
		keepStateIn("old")
		for _, p.Env["TF_WORKSPACE"] = range []string{"default", "staging"} {
			p.Deploy().ExpectExit(0).ExpectStatuses("a=applied b=applied")
		}
		keepStateIn("new")
		p.Run("plan").ExpectExit(1).ExpectOutput("--migrate-state")
		p.Destroy().ExpectExit(1).ExpectOutput("--migrate-state")
		p.Deploy("*", "--migrate-state").ExpectExit(0)
		p.Remove("old")
		for _, p.Env["TF_WORKSPACE"] = range []string{"default", "staging"} {
			result := p.Deploy("*", "--prune").ExpectExit(0).ExpectStatuses("a=unchanged b=unchanged")
			if orphans := result.Report().Orphans; len(orphans) > 0 {
				result.Fatalf("the old states count as orphans: %v", orphans)
			}
		}
	})
}

func TestAChangeOfBackendConfigIsAChangeOfBackend(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	backend := harness.NewBackend(t)
	p.Backend = func(string) (string, block) { return "http", block{} }
	p.Write(stack{Name: "a"})
	p.WriteFile("backend.hcl", fmt.Sprintf("address = %q\n", backend.URL+"/first"))
	p.Env["TF_CLI_ARGS_init"] = "-backend-config=" + harness.Quote(p.Path("backend.hcl"))
	p.Deploy().ExpectExit(0)

	p.WriteFile("backend.hcl", fmt.Sprintf("address = %q\n", backend.URL+"/second"))
	p.Deploy().ExpectExit(1).ExpectOutput("--migrate-state")
	p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("a=unchanged")

	p.Env["TF_CLI_ARGS_init"] = "-backend-config address=" + backend.URL + "/third"
	p.Deploy("--reconfigure").ExpectExit(0).ExpectStatuses("a=applied")
	first, second, third := backend.State("first").ID("main"), backend.State("second").ID("main"), backend.State("third").ID("main")
	if first == "" || second != first || third == "" || third == first {
		t.Errorf("the states hold %q, %q and %q", first, second, third)
	}
}

func TestMigrationStopsAtALockOrAnOutage(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	backend := p.UseHTTPBackend()
	p.Write(stack{Name: "a"})
	p.Deploy().ExpectExit(0)
	p.Backend = func(string) (string, block) { return "http", backend.Config("moved") }
	p.Write(stack{Name: "a"})

	for _, locked := range []string{"a", "moved"} {
		backend.SetLock(locked, harness.LockInfo{ID: "theirs", Who: "someone@elsewhere"})
		result := p.Deploy("--migrate-state").ExpectExit(1).ExpectOutput("theirs")
		if backend.Raw("moved") != nil || backend.Locks()[locked].ID != "theirs" {
			result.Fatalf("it went past the lock on %s", locked)
		}
		backend.FreeLock(locked)
	}
	backend.Reject(harness.Read, "a", 503)
	p.Deploy("--migrate-state").ExpectExit(1)
	backend.Heal()
	p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("a=unchanged")
}

// CDKTF writes the absolute path of a local state, so a move changes every stack's backend block.
func TestAMovedProjectKeepsItsLocalState(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	stacks := []stack{{Name: "a"}, {Name: "b", Reads: []string{"a"}}}
	p.Write(stacks...)
	p.Deploy().ExpectExit(0)
	if err := os.Rename(p.Dir, p.Scratch("moved")); err != nil {
		t.Fatal(err)
	}
	p.Dir = p.Scratch("moved")
	p.Write(stacks...)
	p.Deploy().ExpectExit(0).ExpectStatuses("a=unchanged b=unchanged")
}

func TestStatesInTheStacksFolderOnEveryEngine(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *harness.Project){
		"workspaces": localWorkspacesSurviveEveryInit, "migration": aStateInTheStacksFolderIsMigrated,
	} {
		t.Run(name, func(t *testing.T) { harness.EachEngine(t, test) })
	}
}

func TestRescuingAStateNeedsNoProvider(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, func(t *testing.T, p *harness.Project) {
		backend, slow := p.UseHTTPBackend(), p.Slow("slow")
		random := block{"resource": block{"random_id": block{"id": block{"byte_length": 2}}}}
		p.Write(stack{Name: "a", Extra: random})
		p.Deploy().ExpectExit(0)
		p.Write(stack{Name: "a", Extra: random, Resources: map[string]block{"new": slow.Resource()}})
		run := p.Start("deploy", "--auto-approve")
		run.AwaitStep(slow)
		p.WriteFile(p.Env["TF_CLI_CONFIG_FILE"], "provider_installation {\n}\n") // As when the registry is down.
		backend.RejectTimes(harness.Write, "a", http.StatusForbidden, 1)
		slow.Release()
		run.Wait().ExpectExit(0)
		if backend.State("a").ID("new") == "" {
			t.Error("the state was not pushed")
		}
		p.Run("forget", "a", "terraform_data.new", "--auto-approve").ExpectExit(0)
		backend.ExpectUnlocked()
	})
}

func TestAProviderThatOnlyTheStateNamesIsInstalled(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, func(_ *testing.T, p *harness.Project) {
		p.UseHTTPBackend()
		p.Write(stack{Name: "a"})
		p.Run("plan").ExpectExit(0)
		colleague := p.Checkout()
		colleague.Write(stack{Name: "a", Extra: block{"resource": block{"random_id": block{"id": block{"byte_length": 2}}}}})
		colleague.Deploy().ExpectExit(0)
		p.Run("plan").ExpectExit(0).ExpectStatuses("a=changes")
	})
}

// The selection is the user's own here, and a backend with one state has no use for it.
func TestASelectedWorkspaceMovesToASingleState(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	p.Deploy().ExpectExit(0)
	p.Terraform("a", "workspace", "new", "prod").ExpectExit(0)
	p.Deploy().ExpectExit(0).ExpectStatuses("a=applied")

	backend := p.UseHTTPBackend()
	p.Write(stack{Name: "a"})
	result := p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("a=unchanged").ExpectOutput("stay in the old backend: default")
	if backend.State("a").ID("main") == p.State("a").ID("main") {
		result.Fatalf("prod got the default workspace's state")
	}
}
