//go:build unix

package gates

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/fakes"
	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// Each trap has its own test beside the gate. These follow one story a platform through the whole command.

func expectNoToken(t *testing.T, p *harness.Project, result *harness.Result) {
	t.Helper()
	result.ExpectNoOutput(fakes.Token)
	if files := append(p.FilesHolding(".", fakes.Token), p.FilesHolding(result.ReportFile(), fakes.Token)...); len(files) > 0 {
		t.Errorf("the token is in %v", files)
	}
}

func TestDigitalOceanRollbackBlocksDependentsUntilAGoodDeployment(t *testing.T) {
	p := newProject(t)
	fake := fakes.NewDigitalOcean(t)
	p.Env["DIGITALOCEAN_API_URL"], p.Env["DIGITALOCEAN_TOKEN"] = fake.URL, fakes.Token
	p.Write(stack{Name: "web", Outputs: block{"app": fakes.DigitalOceanApp}, Settings: block{"ready": quick("digitalocean", block{"app": "${output.app}"})}},
		stack{Name: "dns", Reads: []string{"web"}})
	fake.Deploy("MANUAL")
	run := p.Start("deploy", "*", "--auto-approve")
	run.AwaitOutput("deployment d2 is PENDING_BUILD")
	fake.Enter("ERROR")
	expectReason(run.Wait().ExpectExit(1).ExpectStatuses("web=failed dns=blocked"), "web", "deploy > components > wait of api", "no answer on 8080")

	fake.Deploy("AUTO_ROLLBACK")
	fake.Enter("ACTIVE")
	expectReason(p.Deploy().ExpectExit(1).ExpectStatuses("web=failed dns=blocked"), "web", "rolled back")

	fake.Deploy("MANUAL")
	fake.Enter("ACTIVE")
	expectNoToken(t, p, p.Deploy().ExpectExit(0).ExpectStatuses("web=unchanged dns=applied"))
}

func TestMarathonFromRolloutToStop(t *testing.T) {
	p := newProject(t)
	fake := fakes.NewMarathon(t)
	p.Env["MARATHON_URL"], p.Env["DCOS_ACS_TOKEN"] = fake.URL, "expired-"+fakes.Token
	gate := quick("marathon", block{"app": fakes.MarathonApp})
	deletion := p.Step("delete")
	p.Write(stack{Name: "web", Main: deletion.OnDestroy(), Settings: block{"ready": gate, "stopped": gate}})
	expectNoToken(t, p, p.Deploy().ExpectExit(1).ExpectOutput("credentials were refused"))

	p.Env["DCOS_ACS_TOKEN"] = fakes.Token
	fake.Deploy("v2")
	run := p.Start("deploy", "*", "--auto-approve")
	run.AwaitOutput("step 2 of 3")
	fake.ReplaceTasks(true)
	fake.EndDeployment()
	run.Wait().ExpectExit(0)

	fake.Delete()
	run = p.Start("destroy", "*", "--auto-approve")
	run.AwaitOutput("StopApplication")
	expectTrace(t, p, "")
	fake.EndDeployment()
	run.Wait().ExpectExit(0).ExpectStatuses("web=destroyed")
}

func TestCloudFoundryDrainsBeforeItIsDeleted(t *testing.T) {
	p := newProject(t)
	fake := fakes.NewCloudFoundry(t)
	p.Env["CF_API_URL"], p.Env["CF_CLIENT_ID"], p.Env["CF_CLIENT_SECRET"] = fake.URL, "deployer", fakes.Token
	p.Write(stack{Name: "web", Main: p.Step("delete").OnDestroy(), Settings: block{
		"reachable": quick("cloudfoundry", block{}),
		"ready":     quick("cloudfoundry", block{"app": fakes.CloudFoundryApp}),
		"stopped":   quick("cloudfoundry", block{"app": fakes.CloudFoundryApp, "stop": true, "shutdown": "1h"}),
	}})
	p.Deploy().ExpectExit(0).ExpectOutput("3 of 3 instances are running")
	run := p.Start("destroy", "*", "--auto-approve")
	run.AwaitOutput("web/0 is STOPPING")
	fake.SetInstances("web", "DOWN", "DOWN")
	run.AwaitOutput("worker/0 is STOPPING")
	expectTrace(t, p, "")
	fake.SetInstances("worker", "DOWN")
	expectNoToken(t, p, run.Wait().ExpectExit(0).ExpectStatuses("web=destroyed"))
}
