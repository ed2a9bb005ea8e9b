//go:build unix && aws

package constructs_test

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// awsProject holds the AWS example. Nothing here configures the provider, so nothing calls AWS.
func awsProject(t testing.TB) *harness.Project {
	p := harness.New(t)
	p.CopyFrom("tests/apps/aws")
	p.Remove("gen")
	useLibrary(t, p, "example.test/aws")
	p.Env["AWS_EC2_METADATA_DISABLED"] = "true"
	return p
}

func TestAWSExampleValidates(t *testing.T) {
	p := awsProject(t)
	p.Run("get").ExpectExit(0).ExpectOutput("Generated 21 Go packages")
	p.Exec("go", "vet", "./...").ExpectExit(0)
	p.Run("synth").ExpectExit(0)
	for _, stack := range []string{"network", "cluster", "bucket", "service"} {
		p.Terraform(stack, "init", "-backend=false").ExpectExit(0)
		p.Terraform(stack, "validate").ExpectExit(0).ExpectOutput("The configuration is valid")
	}
	p.Run("synth", "--hcl").ExpectExit(0)
	p.Terraform("service", "validate").ExpectExit(0).ExpectOutput("The configuration is valid")
}

// BenchmarkBindings generates and compiles the example's 20 types, and then the whole provider.
func BenchmarkBindings(b *testing.B) {
	for _, scope := range []string{"20-types", "whole-provider"} {
		b.Run(scope, func(b *testing.B) {
			orchestrator := harness.Binary(b)
			var get, compile cost
			for range b.N {
				p := awsProject(b)
				if scope == "whole-provider" {
					p.WriteFile("cdktf.json", `{"language": "go", "app": "go run .", "codeMakerOutput": "gen", "terraformProviders": ["aws"]}`)
				}
				// The library is compiled already. The bindings never are, since the project's folder is new.
				p.Exec("go", "build", "github.com/cdktforchestrator/cdktf-orchestrator/constructs").ExpectExit(0)
				get.measure(b, p, orchestrator, "get")
				compile.measure(b, p, "go", "build", "./gen/...")
			}
			get.report(b, "get", b.N)
			compile.report(b, "compile", b.N)
		})
	}
}
