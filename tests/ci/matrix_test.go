//go:build unix

package ci

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func expectWaves(t *testing.T, result *harness.Result, want string) {
	t.Helper()
	var matrix struct{ Waves [][]string }
	if err := json.Unmarshal([]byte(result.ExpectExit(0).Stdout), &matrix); err != nil || fmt.Sprint(matrix.Waves) != want {
		result.Fatalf("got %v, %v, want %s", matrix.Waves, err, want)
	}
}

func TestMatrix(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Config["app"] = `echo the app talks && mkdir -p "$CDKTF_OUTDIR" && cp -R app/. "$CDKTF_OUTDIR"`
	p.Write(diamond()...)
	expectWaves(t, p.Run("matrix"), "[[network] [cluster storage] [web]]")
	expectWaves(t, p.Run("matrix", "--destroy"), "[[web] [cluster storage] [network]]")
	p.Run("matrix", "network", "web").ExpectOutput(`{"stack":"web","wave":2,"needs":["network"]}`)
	p.Run("matrix", "wbe").ExpectExit(1).ExpectOutput(`"web"`)
	p.Run("matrix", "--github-output").ExpectExit(1).ExpectOutput("GITHUB_OUTPUT")

	p.Env["GITHUB_ACTIONS"], p.Env["GITHUB_OUTPUT"] = "true", p.Path("outputs")
	p.WriteFile("outputs", "earlier=1\n")
	expectWaves(t, p.Run("matrix", "--github-output", "web"), "[[web]]")
	const web = `{"include":[{"name":"web","stacks":["web"],"pattern":"web"}]}`
	if got, want := p.ReadFile("outputs"), "earlier=1\nstacks=1\nwaves=1\nall="+web+"\nwave1="+web+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMatrixOfChangesInACleanCheckout(t *testing.T) {
	t.Parallel()
	p, _ := newProject(t, nil)
	stacks := diamond()
	p.Write(stacks...)
	p.Deploy().ExpectExit(0)
	expectWaves(t, p.Checkout().Run("matrix", "--changed"), "[]")

	stacks[2].Outputs = harness.Block{"new": 1}
	p.Write(stacks...)
	expectWaves(t, p.Checkout().Run("matrix", "--changed").ExpectOutput("it reads from storage"), "[[storage] [web]]")

	delete(p.Settings, "ledger")
	expectWaves(t, p.Checkout().Run("matrix", "--changed"), "[[network] [cluster storage] [web]]")
}

func TestCheckFailsOnceTheAppHasMovedOn(t *testing.T) {
	t.Parallel()
	p, _ := newProject(t, nil)
	for _, service := range []string{"github", "gitlab"} {
		stacks := diamond()
		p.Write(stacks...)
		p.WriteFile("pipeline.yml", p.Run("ci", service).ExpectExit(0).ExpectNoOutput("Warning").Stdout)
		p.Run("ci", service, "--check", "pipeline.yml").ExpectExit(0)
		stacks[2].After = []string{"cluster"}
		p.Write(stacks...)
		p.Run("ci", service, "--check", "pipeline.yml").ExpectExit(1).ExpectOutput("pipeline.yml no longer matches")
	}
	if result := p.Run("ci", "githib").ExpectExit(1).ExpectOutput("github"); result.Stdout != "" {
		result.Fatalf("it printed what could be saved as a pipeline")
	}
}

func TestMistypedFlagIsRefusedBeforeItIsCommitted(t *testing.T) {
	t.Parallel()
	p, _ := newProject(t, harness.Block{"flags": harness.Block{"deploy": []string{"--chnaged"}}})
	p.Write(diamond()...)
	p.Run("ci", "github").ExpectExit(1).ExpectOutput("flags.deploy", "--chnaged")
}

func TestLocalStateIsNamedAndNotDeployedByAJob(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(diamond()...)
	p.Run("ci", "github").ExpectExit(0).ExpectOutput("local backend", "cluster, network, storage, web", "orchestrator.ci.install", "orchestrator.ledger")
	p.Run("ci", "deploy", "deploy-network").ExpectExit(1).ExpectOutput("network", "lost with the runner")
	if created := p.State("network").Created(); created != nil {
		t.Errorf("it created %v", created)
	}
}

func TestReportMerge(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(diamond()...)
	p.WriteFile("matrix.json", p.Run("matrix").Stdout)
	p.WriteFile("reports/a/report.json", `{"version": 1, "stacks": {"network": {"status": "applied", "add": 2}}}`)
	p.WriteFile("other", `{"version": 1, "stacks": {"cluster": {"status": "failed", "reason": "<img src=x> ##[error]no"}}}`)
	p.Env["GITHUB_STEP_SUMMARY"] = p.Path("summary")

	result := p.Run("report", "merge", "reports", "other", "--matrix", "matrix.json").ExpectExit(0).ExpectNoOutput("##[")
	var merged harness.Report
	if err := json.Unmarshal([]byte(result.Stdout), &merged); err != nil {
		result.Fatalf("%v", err)
	}
	expectStatuses(t, merged, "network=applied cluster=failed storage=cancelled web=blocked")
	if merged.Stacks["cluster"].Reason != "<img src=x> ##[error]no" || !strings.Contains(p.ReadFile("summary"), "cluster") {
		t.Errorf("got %+v, and the summary %q", merged, p.ReadFile("summary"))
	}
	p.Run("report", "merge", "other", "matrix.json").ExpectExit(1).ExpectOutput("matrix.json is not a report")
}
