//go:build unix && real

package install

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func expectDeploy(t *testing.T, p *harness.Project, bin string) {
	t.Helper()
	p.PrependPath(bin)
	p.Write(harness.Stack{Name: "a"}, harness.Stack{Name: "b", Reads: []string{"a"}})
	p.Exec("orchestrator", "--version").ExpectExit(0).ExpectOutput("orchestrator")
	p.Exec("orchestrator", "deploy", "*", "--auto-approve").ExpectExit(0)
	if p.State("b").ID("main") == "" {
		t.Error("nothing was deployed")
	}
}

func TestGoInstall(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Env["GOBIN"] = p.Scratch("bin")
	p.Exec("go", "-C", harness.Root(t), "install", "./orchestrator").ExpectExit(0)
	expectDeploy(t, p, p.Env["GOBIN"])
}

func TestReleaseArchive(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	dist, archive := p.Path("release files"), fmt.Sprintf("orchestrator_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	p.Exec("make", "-C", harness.Root(t), "dist", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH).ExpectExit(0)
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(p.ReadFile(dist+"/"+archive))), archive)
	if got := p.ReadFile(dist + "/checksums.txt"); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}
	p.Exec("tar", "-xzf", dist+"/"+archive, "-C", dist).ExpectExit(0)
	expectDeploy(t, p, dist)
}

func TestTheCommandDoesNotLinkJSII(t *testing.T) {
	t.Parallel()
	harness.New(t).Exec("go", "version", "-m", harness.Binary(t)).ExpectExit(0).ExpectOutput("terraform-exec").ExpectNoOutput("jsii")
}
