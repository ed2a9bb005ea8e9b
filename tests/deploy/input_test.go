//go:build unix

package deploy

import (
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/assembly"
	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestBadInputGetsOneMessageAndChangesNothing(t *testing.T) {
	t.Parallel()
	type project = *harness.Project
	file := func(name, text string) func(project) { return func(p project) { p.WriteFile(name, text) } }
	app := func(stacks ...stack) func(project) { return func(p project) { p.Write(stacks...) } }
	variable := func(name, value string) func(project) { return func(p project) { p.Env[name] = value } }
	for name, test := range map[string]struct {
		spoil      func(project)
		args, want string
	}{
		"no cdktf.json":        {func(p project) { p.Remove("cdktf.json") }, "*", "there is no cdktf.json"},
		"malformed cdktf.json": {file("cdktf.json", "{\n  \"app\": \"true\",\n}"), "*", "cdktf.json: line 2, column 16"},
		"unknown setting":      {file("cdktf.json", `{"orchestrator": {"stack": {}}}`), "*", `unknown key "stack"`},
		"failing app":          {project.Synth, "* --app false", "the app `false` failed"},
		"stale manifest":       {project.Synth, "* --app true", "wrote no"},
		"nothing synthesized":  {nil, "* --skip-synth", "drop --skip-synth"},
		"unknown stack":        {nil, "netwrok", `did you mean "network"?`},
		"no stack named":       {nil, "", "more than one stack"},
		"cycle":                {app(stack{Name: "network", After: []string{"web"}}, stack{Name: "web", After: []string{"network"}}), "*", "network -> web -> network"},
		"missing dependency":   {app(stack{Name: "web", After: []string{"gone"}}), "*", `"web" depends on "gone"`},
		"escaping manifest":    {file("app/manifest.json", `{"stacks": {"web": {"workingDirectory": "../app/stacks/web"}}}`), "*", "leaves the output folder"},
		"error annotation": {
			app(stack{Name: "network"}, stack{Name: "web", Annotations: []assembly.Annotation{{ConstructPath: "web/db", Level: assembly.LevelError, Message: "too small"}}}),
			"network", "ERROR [web/db]: too small",
		},
		"undeclared variable": {nil, "* --var regoin=eu", "--var regoin"},
		"missing var file":    {nil, "* --var-file prod.tfvars", "prod.tfvars does not exist"},
		"malformed tfvars":    {file("terraform.tfvars", "\nregion = eu"), "*", "terraform.tfvars: line 2"},
		"unknown flag":        {nil, "* --auto-aprove", "--auto-aprove"},
		"bad parallelism":     {nil, "* --parallelism 0", "--parallelism"},
		"bad flag variable":   {variable("CDKTF_PARALLELISM", "many"), "*", "CDKTF_PARALLELISM"},
		"wrong --terraform":   {nil, "* --terraform ./missing", "./missing"},
		"wrong engine name":   {variable("TERRAFORM_BINARY_NAME", "terrafrom"), "*", "terrafrom"},
		"destroy in disguise": {variable("TF_CLI_ARGS_apply", "-destroy"), "*", "TF_CLI_ARGS_apply: -destroy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			p.Write(stack{Name: "network"}, stack{Name: "web"})
			if test.spoil != nil {
				test.spoil(p)
			}
			result := p.Run(append([]string{"deploy", "--auto-approve"}, strings.Fields(test.args)...)...).ExpectExit(1)
			if strings.Count(result.Stderr, test.want) != 1 || result.Stdout != "" {
				result.Fatalf("want %q once, and only on standard error", test.want)
			}
			expectNothingDeployed(t, p, "network", "web")
		})
	}
}

func TestAFailedSynthIsInTheReport(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	result := p.Deploy("--app", "exit 3").ExpectExit(1)
	if report := result.Report(); report.Version != 1 || !strings.Contains(report.Error, "exit status 3") {
		result.Fatalf("reported %+v", report)
	}
}

func TestFilesSavedOnWindowsDeploy(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a", Variables: map[string]block{"city": {}}, Outputs: block{"city": "${var.city}"}})
	p.WriteFile("terraform.tfvars", "city = \"Köln\"\n")
	p.WriteFile("app/manifest.json", strings.NewReplacer("stacks/a/", `stacks\\a\\`, "stacks/a", `stacks\\a`).Replace(p.ReadFile("app/manifest.json")))
	for _, name := range []string{"cdktf.json", "terraform.tfvars", "app/manifest.json"} {
		p.WriteFile(name, "\uFEFF"+strings.ReplaceAll(p.ReadFile(name), "\n", "\r\n"))
	}
	p.Deploy().ExpectExit(0)
	if got := p.State("a").Outputs["city"].Value; got != "Köln" {
		t.Errorf("got %q", got)
	}
}

func TestFlagsComeFromCDKTFsVariablesToo(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	p.Env["CDKTF_OUTPUT"], p.Env["CDKTF_AUTO_APPROVE"], p.Env["CDKTF_LOG_LEVEL"] = "elsewhere", "true", "warn"
	p.Run("synthesize", "--check-code-maker-output=false").ExpectExit(0)
	if list := p.Run("list", "-o", "flagged").ExpectExit(0); !strings.Contains(list.Stdout, "flagged/stacks/a") {
		list.Fatalf("want the flag to beat the variable")
	}
	p.Run("diff", "a", "--no-color", "--skip-provider-lock", "--terraform-parallelism", "-1").ExpectExit(0).ExpectStatuses("a=changes")
	p.Run("deploy", "--skip-synth", "-a", "false", "--disable-plugin-cache-env", "--log-level", "info").ExpectExit(0).ExpectStatuses("a=applied")
	if !p.Exists("elsewhere/stacks/a") || p.Exists("cdktf.out") {
		t.Error("CDKTF_OUTPUT was not used")
	}
}
