//go:build unix && real

package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// expected.json holds what the real cdktf-cli gave for the same app.
func TestThePlatformAppDeploysAsWithCDKTF(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.CopyFrom("tests/apps/platform")
	p.UseNode()
	var expected struct {
		Dependencies                 map[string][]string
		DeployOutputs, OutputOutputs block
	}
	p.ReadJSON("expected.json", &expected)
	all := func(status string) (statuses string) {
		for name := range expected.Dependencies {
			statuses += name + "=" + status + " "
		}
		return statuses
	}

	deploy := p.Deploy("*", "--outputs-file", "deploy.json").ExpectExit(0).ExpectStatuses(all("applied"))
	expectJSON(t, p, "deploy.json", expected.DeployOutputs)
	output := p.Run("output", "*", "--skip-synth", "--outputs-file", "output.json").ExpectExit(0)
	expectJSON(t, p, "output.json", expected.OutputOutputs)
	p.Deploy("*", "--skip-synth", "--var", "image_tag=2.0.0").ExpectExit(0).ExpectOutput("orders:2.0.0").
		ExpectStatuses(strings.ReplaceAll(all("unchanged"), "service=unchanged", "service=applied"))

	password := fmt.Sprint(p.State("dev-database").Outputs["admin_password"].Value)
	destroy := p.Destroy().ExpectExit(0).ExpectStatuses(all("destroyed"))
	for _, result := range []*harness.Result{deploy, output, destroy} {
		result.ExpectNoOutput(password)
	}
	for name := range expected.Dependencies {
		expectNothingDeployed(t, p, name)
	}
}

const twoStacks = `
const { App, TerraformStack, TerraformLocal, TerraformOutput, TerraformVariable, DataResource } = require("LIBRARY");
const { Construct } = require("constructs");
const app = new App();
const network = new TerraformStack(new Construct(app, "shared"), "network");
const vpc = new DataResource(network, "vpc", {});
const web = new TerraformStack(app, "web");
const greeting = new TerraformVariable(web, "greeting", { type: "string" });
new TerraformOutput(new Construct(web, "site"), "text", { value: greeting.stringValue + " " + vpc.getStringAttribute("id") });
app.synth();
`

func TestEachLibraryAndFormatDeploys(t *testing.T) {
	t.Parallel()
	for library, engine := range map[string]harness.Engine{"cdktf": harness.Terraform115, "cdktn": harness.OpenTofu} {
		t.Run(library, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t)
			p.UseNode()
			p.UseEngine(engine)
			p.WriteFile("cdktf.json", `{"language": "typescript", "app": "node main.js"}`)
			p.WriteFile("main.js", strings.Replace(twoStacks, "LIBRARY", library, 1))

			p.Run("synth", "--hcl").ExpectExit(0)
			if !p.Exists("cdktf.out/stacks/web/cdk.tf") {
				t.Fatal("no HCL was written")
			}
			p.Deploy("*", "--skip-synth", "--var", "greeting=hello", "--outputs-file", "hcl.json").ExpectExit(0).ExpectStatuses("network=applied web=applied")
			want := block{
				"shared": block{"network": block{}}, // Its only output is generated, and so sensitive.
				"web":    block{"site": block{"text": "hello " + p.State("network").ID("vpc")}},
			}
			expectJSON(t, p, "hcl.json", want)

			p.Deploy("*", "--var", "greeting=hello", "--outputs-file", "json.json").ExpectExit(0).ExpectStatuses("network=unchanged web=unchanged")
			expectJSON(t, p, "json.json", want)

			p.Env["SYNTH_HCL_OUTPUT"] = "true"
			p.Destroy("*", "--var", "greeting=hello").ExpectExit(0)
			expectNothingDeployed(t, p, "network", "web")
			if p.Exists("cdktf.out/stacks/web/cdk.tf.json") {
				t.Error("the JSON is still beside the HCL")
			}
		})
	}
}

func TestOpenTofuIsUsedWhenItIsTheOnlyEngine(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Settings = block{"terraform": block{"mirror": harness.NewBackend(t).URL}} // It has no release.
	p.Write(stack{Name: "a"})
	p.Synth()
	p.Env["PATH"] = p.Scratch("bin")
	p.Deploy("--skip-synth").ExpectExit(1).ExpectOutput("neither terraform nor tofu is on PATH", "--terraform")
	p.WriteFile(p.Scratch("bin/tofu"), "#!/bin/sh\nexec "+harness.Quote(harness.OpenTofu.Path(t))+` "$@"`)
	p.Deploy("--skip-synth").ExpectExit(0).ExpectStatuses("a=applied")
}

func TestEitherToolTakesOverFromTheOther(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.UseNode()
	p.WriteFile("cdktf.json", `{"language": "typescript", "app": "node main.js", "projectId": "p", "sendCrashReports": false, "orchestrator": {}}`)
	p.WriteFile("main.js", strings.NewReplacer("LIBRARY", "cdktf", `new Construct(app, "shared")`, "app").Replace(twoStacks))
	p.WriteFile("terraform.tfvars", `greeting = "hello"`)
	p.Exec("cdktf", "deploy", "*", "--auto-approve", "--skip-provider-lock", "--outputs-file", "theirs.json").ExpectExit(0)
	var theirs block
	p.ReadJSON("theirs.json", &theirs)

	p.Run("plan", "--detailed-exitcode").ExpectExit(0)
	p.Deploy("*", "--outputs-file", "ours.json").ExpectExit(0).ExpectStatuses("network=unchanged web=unchanged")
	expectJSON(t, p, "ours.json", theirs)
	p.Deploy("*", "--var", "greeting=goodbye").ExpectExit(0).ExpectStatuses("network=unchanged web=applied")

	p.WriteFile("terraform.tfvars", `greeting = "goodbye"`)
	p.Exec("cdktf", "diff", "web", "--skip-provider-lock").ExpectExit(0).ExpectOutput("No changes")
}
