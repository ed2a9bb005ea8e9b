//go:build unix

package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestVariablesReachOnlyTheStacksThatDeclareThem(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "plain"}, stack{
		Name:      "a",
		Variables: map[string]block{"env": {}, "auto": {}, "file": {}, "flag": {"type": "string"}, "list": {"type": "list(string)"}},
		Outputs:   block{"all": "${concat([var.env, var.auto, var.file, var.flag], var.list)}"},
	})
	p.Env["TF_VAR_env"], p.Env["TF_VAR_auto"] = "env", "env"
	p.WriteFile("x.auto.tfvars", "auto = \"auto\"\nfile = \"auto\"\nflag = \"auto\"")
	p.WriteFile("named.tfvars.json", `{"file": "file", "flag": "file"}`)
	recorder := p.Record("")
	p.Deploy("*", "--var", `flag=hunter2,"${x}"`, "--var", `list=["x","y"]`, "--var-file", "named.tfvars.json").ExpectExit(0)
	if diff := cmp.Diff([]any{"env", "auto", "file", `hunter2,"${x}"`, "x", "y"}, p.State("a").Outputs["all"].Value); diff != "" {
		t.Error(diff)
	}
	for _, call := range recorder.Calls("") {
		if strings.Contains(strings.Join(call.Args, " "), "hunter2") {
			t.Errorf("a value is visible to every user of the machine: %v", call.Args)
		}
	}
}

func TestTerraformsOwnVariablesReachIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a", Variables: map[string]block{"size": {}}, Outputs: block{"got": "${terraform.workspace} ${var.size}"}})
	p.Env["TF_WORKSPACE"], p.Env["TF_VAR_size"], p.Env["TF_CLI_ARGS_plan"] = "staging", "small", "-var 'size=extra large'"
	p.Env["TF_LOG"], p.Env["TF_LOG_PATH"] = "info", p.Path("terraform.log")
	p.Deploy("--outputs-file", "outputs.json").ExpectExit(0)
	expectJSON(t, p, "outputs.json", block{"a": block{"got": "staging extra large"}})
	expectNothingDeployed(t, p, "a") // That is the default workspace.
	if !strings.Contains(p.ReadFile("terraform.log"), "[INFO]") {
		t.Error("Terraform logged nothing")
	}
}

func TestATargetIsNeverIgnored(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a", Bare: true, Resources: map[string]block{"w": {}, "x": {}, "y": {}, "z": {}}})
	for _, step := range []struct{ command, variable, targets, want string }{
		{"deploy", "TF_CLI_ARGS_apply", "-target=terraform_data.w -target terraform_data.x", "w x"},
		{"deploy", "TF_CLI_ARGS_apply", "-target=terraform_data.y", "w x y"},
		{"destroy", "TF_CLI_ARGS_destroy", "-target=terraform_data.w", "x y"},
		{"destroy", "TF_CLI_ARGS_apply", "-target=terraform_data.x", "y"},
	} {
		result := p.Launch(harness.Command{Args: []string{step.command, "--auto-approve"}, Env: []string{step.variable + "=" + step.targets}}).Wait().ExpectExit(0)
		if got := p.State("a").Created(); !slices.Equal(got, strings.Fields(step.want)) {
			result.Fatalf("with %s=%s the state holds %v", step.variable, step.targets, got)
		}
	}
}

func TestResumeDoesNotFallBackOnDefaults(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	flaky := p.Flaky("flaky")
	p.Write(stack{Name: "a", Main: block{"count": "${var.n}"}, Variables: map[string]block{"n": {"default": 0}}}, stack{Name: "b", Main: flaky.Resource()})
	p.Deploy("*", "--var", "n=1").ExpectExit(1)
	flaky.Heal()
	p.Deploy("--resume").ExpectExit(1).ExpectOutput("does not remember values")
	p.Deploy("--resume", "--var", "n=1").ExpectExit(0).ExpectStatuses("a=skipped b=applied")
}
