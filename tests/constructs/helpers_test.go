//go:build unix

// Package constructs_test holds the construct library to the real Terraform, providers and CDKTF.
package constructs_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/backend"
	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// synth synthesizes an app in this process, as if it ran in the project.
func synth(t *testing.T, p *harness.Project, hcl bool, define func(*constructs.App)) {
	t.Helper()
	app := constructs.NewApp(constructs.AppProps{
		OutDir: p.Path("cdktf.out"), HCL: hcl, Context: map[string]any{"cdktfJsonPath": p.Path("cdktf.json")},
	})
	app.AddAspect(func(n constructs.Node) {
		if s, ok := n.(*constructs.Stack); ok {
			s.Backend(backend.Local{Path: p.Path("terraform." + s.Name() + ".tfstate")})
		}
	})
	define(app)
	must(t, app.Synth())
}

// build compiles a main package of the checkout, and returns the program.
func build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "app")
	command := exec.Command("go", "build", "-o", program, pkg)
	command.Dir = harness.Root(t)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// useLibrary makes the project a Go module that uses the checkout's library.
func useLibrary(t testing.TB, p *harness.Project, module string) {
	root := harness.Root(t)
	p.WriteFile("go.mod", p.ReadFile(filepath.Join(root, "go.mod")))
	p.WriteFile("go.sum", p.ReadFile(filepath.Join(root, "go.sum")))
	p.Exec("go", "mod", "edit", "-module", module, "-require", "github.com/cdktforchestrator/cdktf-orchestrator@v0.0.0", "-replace", "github.com/cdktforchestrator/cdktf-orchestrator="+root).ExpectExit(0)
}

// useExample copies the example app into the project.
func useExample(t testing.TB, p *harness.Project) {
	for _, name := range []string{"main.go", "cdktf.json"} {
		p.WriteFile(name, p.ReadFile(filepath.Join(harness.Root(t), name)))
	}
	useLibrary(t, p, "example.test/app")
}

func expectOutputs(t *testing.T, p *harness.Project, stack, want string) {
	t.Helper()
	var wanted map[string]any
	must(t, json.Unmarshal([]byte(want), &wanted))
	outputs := p.State(stack).Outputs
	for name, value := range wanted {
		if diff := cmp.Diff(value, outputs[name].Value); diff != "" {
			t.Errorf("output %s of %s (-want +got):\n%s", name, stack, diff)
		}
	}
}
