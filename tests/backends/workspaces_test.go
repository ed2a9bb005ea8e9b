//go:build unix && real

package backends

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestTheOnlyMatchingWorkspace(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"cloud", "remote"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			harness.EachEngine(t, func(t *testing.T, p *harness.Project) {
				h := newHosted(t, p, backend)
				onlyMatch(newTrial(t, p, h), h)
			})
		})
	}
}

// Without TF_WORKSPACE, an init selects the only workspace that matches, and a rescue must go there too.
func onlyMatch(p *trial, h *hosted) {
	h.haveOnly(map[string][]string{"app-prod": {"app"}, "db-prod": {"db"}, "two-a": {"two"}, "two-b": {"two"}})
	p.Backend = h.matching
	slow := p.Slow("slow")
	p.Write(stack{Name: "app", Main: slow.Resource()}, stack{Name: "db"}, stack{Name: "two"})
	p.Deploy().ExpectExit(1).ExpectOutput("stack two", "set TF_WORKSPACE").ExpectNoOutput("planning")
	run := p.Start("deploy", "app", "--auto-approve")
	run.AwaitStep(slow)
	h.failNext(1)
	slow.Release()
	p.expectSaved(run.Wait().ExpectExit(0), "app-prod", "main")

	// A folder keeps its selection when a second workspace appears.
	h.change(func() { h.tags["app-dev"] = []string{"app"} })
	p.Write(stack{Name: "app", Main: slow.Resource()})
	p.Deploy().ExpectExit(0).ExpectStatuses("app=unchanged")

	// If it is gone, init selects the other.
	h.change(func() { delete(h.tags, "app-prod") })
	p.Env["TF_CLI_ARGS_init"] = "-upgrade"
	for range 2 {
		p.expectSaved(p.Deploy().ExpectExit(1).ExpectOutput("init selected"), "app-dev", "")
	}
}

// Another stack's workspace may match as well, so only the selected one is copied.
func leavingMatches(p *trial, h *hosted) {
	h.haveOnly(map[string][]string{"app-prod": {"app"}})
	p.Backend = h.matching
	p.Write(stack{Name: "app"})
	p.Deploy().ExpectExit(0)
	h.change(func() {
		h.tags["app-theirs"], h.workspace("app-theirs").state = []string{"app"}, h.workspace("app-prod").state
	})

	p.Backend = func(string) (string, block) { return "local", block{"workspace_dir": p.Path("states")} }
	p.Write(stack{Name: "app"})
	p.Deploy("--migrate-state").ExpectExit(1).ExpectOutput("set TF_WORKSPACE=")
	if p.Env["TF_WORKSPACE"] = "app-prod"; h.backend == "remote" {
		p.Env["TF_WORKSPACE"] = "prod"
		p.Remove("cdktf.out") // The ledger knows the workspace too.
	}
	result := p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("app=unchanged").ExpectOutput("were not copied", "theirs")
	if copies := p.FilesHolding("states", h.state("app-prod").ID("main")); len(copies) != 1 {
		result.Fatalf("the destination holds %v", copies)
	}
}

// workspacesToPrefix goes by the ledger alone, from partial settings, and then to a prefix that has no workspace yet.
func workspacesToPrefix(p *trial, b *bucket) {
	keepUnder := func(key string) {
		p.Backend = func(string) (string, block) {
			kind, settings := b.config(key)
			delete(settings, "bucket")
			return kind, settings
		}
		p.Write(stack{Name: "app"})
	}
	p.Env["TF_CLI_ARGS_init"], p.Env["TF_WORKSPACE"] = "-backend-config=bucket="+b.name, "prod"
	keepUnder("old")
	p.Deploy().ExpectExit(0)
	keepUnder("new")
	p.Remove("cdktf.out")
	result := p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("app=unchanged")
	if _, keys := request(http.MethodGet, b.url+"?list-type=2", ""); strings.Count(string(keys), "<Key>env:/") != 2 {
		result.Fatalf("the bucket holds other workspaces than prod: %s", keys)
	}

	h := newHosted(p.t, p.Project, "remote")
	h.haveOnly(map[string][]string{})
	delete(p.Env, "TF_CLI_ARGS_init")
	p.Backend, p.store = h.matching, h
	p.Write(stack{Name: "app"})
	p.expectSaved(p.Deploy("--migrate-state").ExpectExit(0).ExpectStatuses("app=unchanged"), "app-prod", "main")
}
