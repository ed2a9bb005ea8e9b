//go:build unix && real

package deploy

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestAWholeLifeUnderEachOfTerraformsVariables(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{
		"TF_LOG=trace", "TF_LOG=json", "TF_DATA_DIR=data", "TF_DATA_DIR=$SCRATCH", "TF_INPUT=1", "TF_CLI_CONFIG_FILE=$SCRATCH",
		"TF_CLI_ARGS=-no-color -input=false -lock-timeout=5s", "TF_CLI_ARGS_init=-upgrade -reconfigure",
		"TF_CLI_ARGS_apply=-auto-approve -lock=false -parallelism=1 -compact-warnings",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			name, value, _ := strings.Cut(variable, "=")
			p.Env[name] = strings.Replace(value, "$SCRATCH", p.Scratch("elsewhere"), 1)
			p.Write(stack{Name: "a"}, stack{Name: "b", Reads: []string{"a"}})
			p.Run("plan").ExpectExit(0).ExpectStatuses("a=changes b=changes")
			p.Deploy().ExpectExit(0).ExpectStatuses("a=applied b=applied")
			p.Destroy().ExpectExit(0).ExpectStatuses("a=destroyed b=destroyed")
		})
	}
}

func TestOptionsBeatTheEnvironmentInASavedPlanToo(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, func(t *testing.T, p *harness.Project) {
		p.Write(stack{Name: "a", Variables: map[string]block{"size": {}}, Outputs: block{"size": "${var.size}"}})
		p.Env["TF_VAR_size"] = "small"
		p.Deploy().ExpectExit(0)
		p.Deploy("--var", "size=medium").ExpectExit(0).ExpectOutput("size = medium")
		before := p.State("a").ID("main")
		p.Env["TF_CLI_ARGS_apply"] = "-replace terraform_data.main -var size=large"
		p.Deploy("--changed").ExpectExit(0).ExpectStatuses("a=applied")
		if after := p.State("a"); after.ID("main") == before || after.Outputs["size"].Value != "large" {
			t.Errorf("the state is %+v", after)
		}
	})
}

func TestUnusualNamesAndFolders(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "größe.1"}, stack{Name: "9lives$HOME;'"}, stack{Name: "Web", Reads: []string{"größe.1"}}, stack{Name: "web", After: []string{"Web"}})
	p.Env["CDKTF_OUTPUT"] = p.Scratch("out side")
	p.Deploy().ExpectExit(0).ExpectStatuses("größe.1=applied 9lives$HOME;'=applied Web=applied web=applied")
	p.Destroy("größe.1", "9lives$HOME;'", "--with-dependents").ExpectExit(0)
	expectNothingDeployed(t, p, "größe.1", "9lives$HOME;'", "Web", "web")
}

// A shell keeps the link in $PWD, while Node writes the real path into the backend block.
func TestAProjectIsTheSameThroughALink(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "a"})
	link := p.Scratch("link")
	if err := os.Symlink(p.Dir, link); err != nil {
		t.Fatal(err)
	}
	p.Deploy().ExpectExit(0)
	p.Remove("cdktf.out")
	result := p.Launch(harness.Command{Args: []string{"deploy", "--auto-approve", "--changed"}, Dir: link, Env: []string{"PWD=" + link}}).Wait()
	result.ExpectExit(0).ExpectStatuses("a=skipped")
}

func TestAnInterruptedSynthEndsTheApp(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	slow := p.Slow("app")
	p.Write(stack{Name: "a"})
	p.Synth()
	run := p.Start("deploy", "--auto-approve", "--app", "("+slow.Command()+"); true")
	run.AwaitStep(slow)
	run.Signal(syscall.SIGTERM)
	run.Wait().ExpectExit(143)
	p.ExpectNoProcesses()
	p.Deploy("--skip-synth").ExpectExit(1).ExpectOutput("the last synth failed")
}
