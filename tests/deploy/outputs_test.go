//go:build unix

package deploy

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func expectJSON(t *testing.T, p *harness.Project, file string, want block) {
	t.Helper()
	var got block
	p.ReadJSON(file, &got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%s", file, diff)
	}
}

func TestOutputsFilesHaveCDKTFsTwoShapes(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "silent"}, stack{
		Name: "c", Outputs: block{"endpoint": "https://c", "nothing": "${null}"}, Secrets: block{"password": "hunter2"},
		Extra: block{
			"output": block{"workers_size_0ADD4A09": block{"value": 2}},
			"//":     block{"outputs": block{"c": block{"workers": block{"size": "workers_size_0ADD4A09"}}}},
		},
	})
	p.Run("output", "c").ExpectExit(0).ExpectOutput("has it been deployed?")
	p.Deploy("*", "--outputs-file", "deploy.json").ExpectExit(0).ExpectOutput("https://c").ExpectNoOutput("hunter2")
	expectJSON(t, p, "deploy.json", block{"c": block{"endpoint": "https://c", "workers": block{"size": 2.0}}})

	p.Run("outputs", "*", "--outputs-file", "output.json").ExpectExit(0).ExpectOutput("https://c").ExpectNoOutput("hunter2")
	expectJSON(t, p, "output.json", block{"c": block{"endpoint": "https://c", "workers_size_0ADD4A09": 2.0}, "silent": block{}})

	p.Deploy("c", "--outputs-file", "secret.json", "--outputs-file-include-sensitive-outputs").ExpectExit(0).ExpectStatuses("c=unchanged").ExpectNoOutput("hunter2")
	expectJSON(t, p, "secret.json", block{"c": block{"endpoint": "https://c", "password": "hunter2", "workers": block{"size": 2.0}}})
	if info, err := os.Stat(p.Path("secret.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file with secrets is %v, %v", info, err)
	}

	p.Write(stack{Name: "c", Resources: map[string]block{"bad": harness.Bad()}})
	p.Deploy("c", "--outputs-file", "failed.json").ExpectExit(1)
	if p.Exists("failed.json") {
		t.Error("a failed deploy wrote its outputs")
	}
}

func TestOutputsOfAnAppThatRecordsNoConstructPaths(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(stack{Name: "old", Outputs: block{"url": "https://old"}, Extra: block{"//": nil}})
	p.WriteFile("linked.json", "")
	if err := os.Symlink("linked.json", p.Path("outputs.json")); err != nil {
		t.Fatal(err)
	}
	p.Deploy("--outputs-file", "outputs.json").ExpectExit(0)
	expectJSON(t, p, "linked.json", block{"old": block{"url": "https://old"}})
}
