//go:build unix

package deploy

import (
	"os"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestWithoutATerminalNothingPromptsOrHangs(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"}, stack{Name: "needy", Variables: map[string]block{"region": {"type": "string"}}})
	silent, open, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	defer open.Close()
	for _, command := range []string{"deploy", "destroy"} {
		p.Launch(harness.Command{Args: []string{command, "a"}, Stdin: silent}).Wait().ExpectExit(1).ExpectOutput("--auto-approve")
	}
	p.Launch(harness.Command{Args: []string{"deploy", "needy", "--auto-approve"}, Stdin: silent}).Wait().ExpectExit(1).ExpectOutput("region")
	expectNothingDeployed(t, p, "a", "needy")
}

func TestOnATerminalOnlyAYesDeploys(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	answer := func(keys string) *harness.Result {
		run := p.Launch(harness.Command{Args: []string{"deploy"}, Terminal: true})
		run.AwaitOutput("terraform_data.main")
		run.AwaitOutput("yes")
		run.Type(keys)
		return run.Wait()
	}
	answer("no\r").ExpectExit(1)
	expectNothingDeployed(t, p, "a")
	answer("yes\r").ExpectExit(0).ExpectStatuses("a=applied")
}

func TestExactlyThePlanFileIsApplied(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a", Main: block{"input": "1"}})
	p.Deploy().ExpectExit(0)
	p.WriteFile("value", "planned")
	p.Write(stack{Name: "a", Outputs: block{"value": `${file("../../../value")}`}})
	p.Record(`[ "$1" != apply ] || printf later > ../../../value`)
	p.Deploy().ExpectExit(0)
	if got := p.State("a").Outputs["value"].Value; got != "planned" || p.ReadFile("value") != "later" {
		t.Errorf("applied %v", got)
	}
}

func expectNothingDeployed(t *testing.T, p *harness.Project, stacks ...string) {
	t.Helper()
	for _, name := range stacks {
		if created := p.State(name).Created(); len(created) > 0 {
			t.Fatalf("stack %s has %v", name, created)
		}
	}
}
