//go:build unix

package constructs_test

import (
	"testing"

	c "github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestLocalStatesAreReadInTheSameWorkspace(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.WriteFile("cdktf.json", `{"app": "true"}`)
	synth(t, p, false, func(app *c.App) {
		source := data(app.Stack("a"), "r", c.Expr[string]("terraform.workspace"))
		app.Stack("b").Output("o", c.Format("read from %s", c.Attr[string](source, "output")))
	})
	for _, workspace := range []string{"dev", "default"} {
		p.Env["TF_WORKSPACE"] = workspace
		p.Run("deploy", "*", "--auto-approve", "--skip-synth").ExpectExit(0)
		p.Terraform("b", "output", "o").ExpectExit(0).ExpectOutput("read from " + workspace)
		p.Run("plan", "--skip-synth", "--detailed-exitcode").ExpectExit(0)
	}
}
