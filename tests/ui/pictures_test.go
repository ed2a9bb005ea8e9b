//go:build unix

package ui_test

import (
	"html"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestGraph(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(
		harness.Stack{Name: "network", Group: "core"},
		harness.Stack{Name: "web", Reads: []string{"network"}},
		harness.Stack{Name: "smoke", After: []string{"web"}},
		harness.Stack{Name: "alone"},
	)
	const tree = "alone\nnetwork\n└── web  reads terraform_data.main.id\n    └── smoke\n"
	if result := p.Run("graph").ExpectExit(0); result.Stdout != tree {
		result.Fatalf("want:\n%s", tree)
	}
	p.Run("graph", "--skip-synth", "--format", "dot").ExpectExit(0).ExpectOutput(`"network" -> "web" [label="terraform_data.main.id"]`)
	p.Run("graph", "--skip-synth", "--format", "mermaid").ExpectExit(0).ExpectOutput(`-->|"terraform_data.main.id"|`)
	p.Run("graph", "--skip-synth", "--format", "json").ExpectExit(0).ExpectOutput(`"from": "network"`)
	p.Run("graph", "web").ExpectExit(0).ExpectOutput("network", "smoke").ExpectNoOutput("alone")
	p.Run("graph", "--format", "png").ExpectExit(1).ExpectOutput(`"png"`, "mermaid")
}

func TestHTMLReportKeepsTextAsTextAndSecretsOut(t *testing.T) {
	t.Parallel()
	const canary, name, markup = "canary-5d41402abc4b", "<b>&amp'", "<script>alert(1)</script>"
	p := harness.New(t)
	p.Env["TF_VAR_password"] = canary
	p.Write(
		harness.Stack{Name: "vault", Variables: map[string]harness.Block{"password": {"type": "string", "sensitive": true}}},
		harness.Stack{Name: name, After: []string{"vault"}, Main: harness.Block{"input": markup}},
		harness.Stack{
			Name:      "web",
			Main:      harness.Provisioner("echo '" + markup + "' " + harness.Ref("vault", "var.password") + "; exit 1"),
			Resources: map[string]harness.Block{"copy": {"input": harness.Ref("vault", "var.password")}},
		},
	)
	p.Run("plan", "--report-html", "plan.html").ExpectExit(0).ExpectNoOutput(canary)
	p.Deploy("*", "--report-html", "run.html").ExpectExit(1).ExpectNoOutput(canary)
	for _, file := range []string{"plan.html", "run.html"} {
		page := p.ReadFile(file)
		for _, unwanted := range []string{canary, "<script", "<b>"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("%s holds %q", file, unwanted)
			}
		}
		for _, want := range []string{name, markup, "<svg", "Critical path", "terraform_data.copy"} {
			if !strings.Contains(html.UnescapeString(page), want) {
				t.Errorf("%s does not show %q", file, want)
			}
		}
	}
}
