//go:build unix && real

package gates

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/daemon"
	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func blueGreenDir(t *testing.T) string { return filepath.Join(harness.Root(t), "tests/apps/bluegreen") }

// ask returns the reply's text, or the error's.
func ask(port string, upload io.Reader) string {
	response, err := http.Post("http://127.0.0.1:"+port, "text/plain", upload)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(string(text))
}

func TestBlueGreen(t *testing.T) {
	p := newProject(t)
	p.Launch(harness.Command{Program: "go", Dir: blueGreenDir(t), Args: []string{"build", "-buildvcs=false", "-o", p.Path("bin") + "/", ".", "./server"}}).Wait().ExpectExit(0)
	p.WriteFile("cdktf.json", `{"language": "go", "app": "bin/bluegreen"}`)
	router := fmt.Sprint(daemon.FreePort(t))
	p.Env["ROUTER_PORT"] = router
	release := func(color string) (port string) {
		p.Env["COLOR"], p.Env["WEB_PORT"] = color, fmt.Sprint(daemon.FreePort(t))
		return p.Env["WEB_PORT"]
	}
	expectServing := func(color string) {
		t.Helper()
		if got := ask(router, nil); got != color {
			t.Fatalf("the router answers %q, want %s", got, color)
		}
	}

	blue := release("blue")
	p.Deploy().ExpectExit(0)
	expectServing("blue")
	blueState := p.State("web-blue")

	release("red")
	result := p.Deploy("*", "--prune").ExpectExit(1)
	if stacks := result.Report().Stacks; stacks["web-red"].Status != "failed" || stacks["traffic"].Status != "blocked" || p.State("web-blue").Serial != blueState.Serial {
		result.Fatalf("the bad release got past its gate: %v", stacks)
	}
	result.ExpectNoOutput("job drain")
	expectServing("blue")

	body, upload := io.Pipe()
	defer upload.Close()
	finishedBy := make(chan string, 1)
	go func() { finishedBy <- ask(router, body) }()
	_, _ = io.WriteString(upload, "first half")

	release("green")
	run := p.Start("deploy", "*", "--prune", "--auto-approve")
	run.AwaitOutput("requests is 1, not 0")
	expectServing("green")
	upload.Close()
	run.Wait().ExpectExit(0).ExpectStatuses("router=unchanged web-green=applied traffic=applied web-blue=destroyed web-red=destroyed")
	if got := <-finishedBy; got != "blue" {
		t.Errorf("the upload ended with %q", got)
	}
	if connection, err := net.Dial("tcp", "127.0.0.1:"+blue); err == nil {
		connection.Close()
		t.Error("blue still runs")
	}
	p.Destroy().ExpectExit(0)
}

func TestBlueGreenDemo(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"ROUTER_PORT", "BLUE_PORT", "RED_PORT", "GREEN_PORT"} {
		p.Env[name] = fmt.Sprint(daemon.FreePort(t))
	}
	p.Exec(filepath.Join(blueGreenDir(t), "demo.sh"), harness.Binary(t)).ExpectExit(0).
		ExpectOutput("still answers: blue", "upload was finished by: blue", "now answers: green")
}
