//go:build unix && real

package ui_test

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestGraphLabelsAnAppOfTheRealLibrary(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.CopyFrom("tests/apps/platform")
	p.UseNode()
	fromJSON := p.Run("graph").ExpectExit(0).ExpectOutput(`
├── prod-database  reads terraform_data.subnets.output
│   └── prod-service  reads random_integer.port.result, random_password.password.result, terraform_data.host.output
└── prod-service  reads terraform_data.tags.output
`)
	p.Run("synth", "--hcl").ExpectExit(0)
	if fromHCL := p.Run("graph", "--skip-synth").ExpectExit(0); fromHCL.Stdout != fromJSON.Stdout {
		fromHCL.Fatalf("the same app in JSON gave:\n%s", fromJSON.Stdout)
	}
}
