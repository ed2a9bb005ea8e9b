//go:build unix

package gates

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"
)

// service starts a server whose status the test sets.
func service(t *testing.T, initial int32) (url string, status *atomic.Int32) {
	status = new(atomic.Int32)
	status.Store(initial)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(server.Close)
	return server.URL, status
}

func healthChecked(name, url string) stack {
	return stack{Name: name, Outputs: block{"url": url}, Settings: block{"ready": quick("http", block{"url": "${output.url}/health"})}}
}

func TestAWaitingGateHoldsBackOnlyItsDependents(t *testing.T) {
	p := newProject(t)
	backend := p.UseHTTPBackend()
	url, status := service(t, http.StatusServiceUnavailable)
	dependent, other := p.Step("dependent"), p.Step("other")
	// The only slot goes first to web, which heads the longer chain.
	p.Write(healthChecked("web", url), stack{Name: "dependent", Reads: []string{"web"}, Main: dependent.Resource()}, stack{Name: "other", Main: other.Resource()})
	run := p.Start("deploy", "*", "--auto-approve", "--parallelism", "1")
	run.AwaitOutput("ready gate http ${output.url}/health: HTTP 503")
	run.AwaitStep(other)
	if _, locked := backend.Locks()["web"]; locked || len(backend.State("web").Created()) != 1 || dependent.Starts() > 0 {
		t.Errorf("while the gate waits, the locks are %v, web has %v, and the trace is %v", backend.Locks(), backend.State("web").Created(), p.Trace())
	}
	status.Store(http.StatusOK)
	run.Wait().ExpectExit(0).ExpectStatuses("web=applied dependent=applied other=applied")
}

func TestAFailedGateIsCheckedAgainWithAnEmptyPlan(t *testing.T) {
	p := newProject(t)
	url, status := service(t, http.StatusForbidden)
	p.Write(healthChecked("web", url), stack{Name: "dependent", Reads: []string{"web"}})
	for _, args := range [][]string{{"*"}, {"*", "--changed"}, {"--resume"}} {
		expectReason(p.Deploy(args...).ExpectExit(1).ExpectStatuses("web=failed dependent=blocked"), "web", "credentials were refused", "HTTP 403")
	}
	status.Store(http.StatusOK)
	p.Deploy("*", "--changed").ExpectExit(0).ExpectStatuses("web=unchanged dependent=applied")
	p.Deploy("*", "--changed").ExpectExit(0).ExpectStatuses("web=skipped dependent=skipped")
}

func TestNoWaitSkipsReadyGatesButDoesNotForgetThem(t *testing.T) {
	p := newProject(t)
	url, _ := service(t, http.StatusForbidden)
	p.Write(healthChecked("web", url), stack{Name: "dependent", Reads: []string{"web"}})
	expectNote(p.Deploy("*", "--no-wait").ExpectExit(0).ExpectStatuses("web=applied dependent=applied"), "web", "--no-wait")
	p.Deploy("*", "--changed").ExpectExit(1).ExpectStatuses("web=failed dependent=blocked")
}

func TestNothingIsPrunedOnTheStrengthOfASkippedGate(t *testing.T) {
	p := newProject(t)
	url, _ := service(t, http.StatusForbidden)
	p.Write(stack{Name: "base"}, stack{Name: "blue"})
	p.Deploy().ExpectExit(0)
	p.Write(stack{Name: "base"}, healthChecked("green", url))
	p.Deploy("*", "--no-wait", "--prune").ExpectExit(1).ExpectOutput("ready gates of green", "destroy blue", "leave out --no-wait")
	if p.Exists("terraform.green.tfstate") || len(p.State("blue").Created()) != 1 {
		t.Error("the refused run changed a stack")
	}
}

// The harness fails the tests below if a child is left running.
const withChild = "sleep 600 & echo a child runs; wait"

func TestATimeoutSaysWhatWasLastSeenAndEndsTheChildren(t *testing.T) {
	p := newProject(t)
	// The first look ends at once, and the second never.
	script := "if test -e looked; then " + withChild + "; fi; touch looked; echo 2 of 3 are up; exit 1"
	p.Write(stack{Name: "web", Settings: block{"ready": []block{{"command": block{"run": []string{"sh", "-c", script}}, "interval": "20ms", "timeout": "5s"}}}})
	expectReason(p.Deploy().ExpectExit(1).ExpectOutput("a child runs"), "web", "timed out after 5s", "2 of 3 are up")
}

func TestSignalsEndAGateAndItsChildren(t *testing.T) {
	p := newProject(t)
	p.Write(stack{Name: "web", Settings: block{
		"ready": quick("command", block{"run": []string{"sh", "-c", withChild}}),
		"jobs":  []block{stepJob("failed-deploy", p.Step("alarm"))},
	}}, stack{Name: "dependent", Reads: []string{"web"}})
	run := p.Start("deploy", "*", "--auto-approve")
	run.AwaitOutput("a child runs")
	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(130).ExpectStatuses("web=cancelled dependent=cancelled")
	p.ExpectNoProcesses()

	run = p.Start("deploy", "*", "--auto-approve", "--changed")
	run.AwaitOutput("a child runs")
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
	p.ExpectNoProcesses()
	expectTrace(t, p, "")
	if left := p.FilesHolding(p.Env["TMPDIR"], ""); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPlansRunNoGateAndNoJob(t *testing.T) {
	p := newProject(t)
	step := p.Step("step")
	p.Write(stack{Name: "web", Settings: block{"ready": stepGate(step), "jobs": []block{stepJob("pre-deploy", step), stepJob("failed-deploy", step)}}})
	p.Run("plan").ExpectExit(0)
	p.Run("deploy", "*").ExpectExit(1) // Nobody can approve it.
	expectTrace(t, p, "")
}
