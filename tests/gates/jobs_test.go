//go:build unix

package gates

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestDeployJobsRunOnlyWhenTheyAreDue(t *testing.T) {
	p := newProject(t)
	before, after := p.Flaky("before"), p.Flaky("after")
	p.Settings = block{"stacks": block{"w*": block{"jobs": []block{stepJob("pre-deploy", before), stepJob("failed-deploy", p.Step("alarm"))}}}}
	p.Write(stack{Name: "web", Main: p.Step("apply").Resource(), Settings: block{
		"ready": stepGate(p.Step("gate")), "jobs": []block{stepJob("post-deploy", after)},
	}}, stack{Name: "dependent", Reads: []string{"web"}})

	expectReason(p.Deploy().ExpectExit(1).ExpectStatuses("web=failed dependent=blocked"), "web", "pre-deploy job", "step before is broken")
	trace := "before alarm"
	expectTrace(t, p, trace)

	before.Heal()
	p.Deploy().ExpectExit(1).ExpectStatuses("web=failed dependent=blocked")
	trace += " before apply gate after alarm"
	expectTrace(t, p, trace)

	after.Heal()
	p.Deploy().ExpectExit(0).ExpectStatuses("web=unchanged dependent=applied")
	trace += " gate after"
	expectTrace(t, p, trace)

	p.Deploy().ExpectExit(0).ExpectStatuses("web=unchanged dependent=unchanged")
	expectTrace(t, p, trace+" gate")
}

func TestAFailedPreDeployJobRunsAgainWithAnEmptyPlan(t *testing.T) {
	p := newProject(t)
	before := p.Step("before")
	write := func(input string) {
		p.Write(stack{Name: "web", Main: block{"input": input}, Settings: block{"jobs": []block{{"on": "pre-deploy", "run": before.Run()}}}})
	}
	write("1")
	p.Deploy().ExpectExit(0)
	before.Break()
	write("2")
	p.Deploy().ExpectExit(1)
	write("1")
	p.Deploy("web", "--changed").ExpectExit(1)
	before.Heal()
	p.Deploy().ExpectExit(0).ExpectStatuses("web=unchanged")
	p.Deploy().ExpectExit(0)
	if starts := before.Starts(); starts != 4 {
		t.Errorf("the job started %d times, want 4", starts)
	}
}

func TestAFailingFailedDeployJobDoesNotHideTheFirstError(t *testing.T) {
	p := newProject(t)
	slow := shellJob("failed-deploy", "sleep 600 & wait")
	slow["name"], slow["timeout"] = "pager", "100ms"
	p.Write(stack{Name: "web", Main: harness.Bad(), Settings: block{"jobs": []block{slow, shellJob("failed-deploy", `echo "$ORCHESTRATOR_ERROR" > told`)}}},
		stack{Name: "dependent", Reads: []string{"web"}, Settings: block{"jobs": []block{stepJob("failed-deploy", p.Step("alarm"))}}})
	result := p.Deploy().ExpectExit(1).ExpectStatuses("web=failed dependent=blocked")
	expectReason(result, "web", "this resource is bad")
	expectNote(result, "web", "failed-deploy job pager: timed out after 100ms")
	if told := p.ReadFile("told"); !strings.Contains(told, "this resource is bad") {
		t.Errorf("the second job was told %q", told)
	}
	expectTrace(t, p, "")
}

func TestJobsGetOutputsAndALogThatKeepsSecrets(t *testing.T) {
	p := newProject(t)
	const secret, awkward = "hunter2-very-secret", "two words; $(touch injected)"
	p.Env["TF_VAR_password"] = secret
	show := shellJob("post-deploy", `printf '[%s]' "$@" > args; cp "$ORCHESTRATOR_OUTPUTS" outputs.json; echo "the password is $PASSWORD"; exit 1`, "${output.name}")
	show["env"] = block{"PASSWORD": "${output.password}"}
	p.Write(stack{
		Name: "web", Variables: map[string]block{"password": {"sensitive": true}},
		Outputs: block{"name": awkward}, Secrets: block{"password": "${var.password}"},
		Settings: block{"jobs": []block{show, shellJob("pre-deploy", "exit 1", "${output.name}"), shellJob("failed-deploy", `echo "$ORCHESTRATOR_ERROR" > told`)}},
	})
	result := p.Deploy().ExpectExit(1).ExpectOutput("the password is").ExpectNoOutput(secret)
	expectNote(result, "web", `a pre-deploy job was left out: it needs the output "name"`)
	var outputs map[string]string
	if p.ReadJSON("outputs.json", &outputs); outputs["password"] != secret || p.ReadFile("args") != "["+awkward+"]" {
		t.Errorf("the job got %v and %s", outputs, p.ReadFile("args"))
	}
	report := result.Report().Stacks["web"]
	_, log, _ := strings.Cut(report.Reason, "its output is in ")
	if text := p.ReadFile(log); log == report.Log || !strings.Contains(text, "the password is") || strings.Contains(text, "Creation complete") {
		t.Errorf("%s is not the job's own log:\n%s", log, text)
	}
	for _, place := range []string{filepath.Dir(log), result.ReportFile(), "told", p.Env["TMPDIR"]} {
		if files := p.FilesHolding(place, secret); len(files) > 0 {
			t.Errorf("the secret is in %v", files)
		}
	}
}

func TestAJobMayLeaveADaemon(t *testing.T) {
	p := newProject(t)
	daemon := p.Slow("daemon")
	p.Write(stack{Name: "web", Settings: block{"jobs": []block{shellJob("post-deploy", "("+daemon.Command()+") &")}}})
	p.Deploy().ExpectExit(0)
	daemon.Release()
	harness.Eventually(t, "the daemon to finish its work", func() bool { return daemon.Ends() == 1 })
}

func TestAPartialRunRunsNoJobThatAFailedApplyOwes(t *testing.T) {
	p := newProject(t)
	create := p.Flaky("create")
	p.Write(stack{Name: "web", Main: create.Resource(), Settings: block{"jobs": []block{stepJob("post-deploy", p.Step("announce"))}}})
	p.Deploy().ExpectExit(1)
	p.Deploy("--refresh-only").ExpectExit(0)
	expectTrace(t, p, "create")
}
