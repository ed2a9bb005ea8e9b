//go:build unix

package deploy

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestAMisspeltNameInAVariablesFileIsPointedOut(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"}, stack{Name: "b", Variables: map[string]block{"region": {"default": "x"}, "size": {}}})
	p.WriteFile("terraform.tfvars", "regoin = \"hunter2\"\nsize = 1")
	p.Run("plan", "a").ExpectExit(0).ExpectOutput("terraform.tfvars sets regoin", "did you mean region?").ExpectNoOutput("sets size", "hunter2")
}

func TestAPathThatCannotBeWrittenIsRefusedBeforeAnyChange(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	for flag, path := range map[string]string{"--outputs-file": ".", "--report": "app", "--report-html": "cdktf.json/page.html"} {
		p.Exec(harness.Binary(t), "deploy", "--auto-approve", flag, path).ExpectExit(1).ExpectOutput(flag + " " + path + " is a folder, or")
	}
	expectNothingDeployed(t, p, "a")
}

func TestAResultThatCannotBeWrittenIsAnError(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	for _, command := range []string{"list", "graph", "plan"} {
		p.Exec("sh", "-c", `exec "$0" "$1" 1< cdktf.json`, harness.Binary(t), command).ExpectExit(1).ExpectOutput("could not be written")
	}
}
