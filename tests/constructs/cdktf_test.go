//go:build unix && real

package constructs_test

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestEveryEngineRunsTheWholeLanguageFromHCL(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, func(t *testing.T, p *harness.Project) { checkLanguage(t, p, true) })
}

func TestEveryEngineAgreesOnMistakes(t *testing.T) {
	t.Parallel()
	harness.EachEngine(t, checkMistakes)
}

func TestTheGoTwinPlansNoChangeToWhatCDKTFDeployed(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.CopyFrom("tests/apps/platform")
	p.UseNode()
	p.Exec("cdktf", "deploy", "*", "--auto-approve", "--skip-provider-lock", "--disable-plugin-cache-env").ExpectExit(0)

	twin := harness.Quote(build(t, "./tests/apps/platform-go"))
	const unchanged = "dev-cluster=unchanged dev-database=unchanged dev-network=unchanged dev-service=unchanged " +
		"prod-cluster=unchanged prod-database=unchanged prod-network=unchanged prod-service=unchanged"
	p.Run("plan", "--app", twin, "--detailed-exitcode").ExpectExit(0).ExpectStatuses(unchanged)
	p.Run("plan", "--app", twin, "--var", "image_tag=2", "--detailed-exitcode", "dev-service").ExpectExit(2)
}

func TestCDKTFSynthesizesAndDeploysTheExample(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	useExample(t, p)
	p.UseNode()
	p.Exec("cdktf", "synth", "--hcl").ExpectExit(0).ExpectOutput("dev-network", "prod-service")
	p.Exec("cdktf", "synth").ExpectExit(0).ExpectOutput("dev-network", "prod-service")
	p.Exec("cdktf", "deploy", "*", "--auto-approve", "--skip-provider-lock", "--outputs-file", "outputs.json").ExpectExit(0)
	expectExampleOutputs(t, p)
}
