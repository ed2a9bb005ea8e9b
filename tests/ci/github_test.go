//go:build linux && real

package ci

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

const workflowFile = ".github/workflows/orchestrator.yml"

var githubCancel = []signal{{syscall.SIGINT, 7500 * time.Millisecond}, {syscall.SIGTERM, 2500 * time.Millisecond}}

type workflow struct {
	Env      map[string]string
	Defaults struct {
		Run struct {
			Dir string `yaml:"working-directory"`
		}
	}
	Jobs map[string]struct {
		If    string
		Needs []string
		Steps []step
	}
}

type step struct {
	ID, If, Uses, Run string
	Env, With         map[string]string
}

func startGitHub(t *testing.T, p *harness.Project, e event) *run {
	var w workflow
	check(yaml.Unmarshal([]byte(p.ReadFile(workflowFile)), &w))
	r, waits := newRun(t, p), map[string][]string{}
	for id, job := range w.Jobs {
		waits[id] = job.Needs
	}
	r.start(waits, func(id string, earlier map[string]string) string {
		j := &githubJob{machine: r.newMachine(id), workflow: &w, event: e, needs: earlier, steps: map[string]string{}}
		defer j.discard()
		return j.work()
	})
	return r
}

type githubJob struct {
	*machine
	workflow     *workflow
	event        event
	needs, steps map[string]string
	failed       bool
}

func (j *githubJob) work() string {
	job := j.workflow.Jobs[j.id]
	j.failed = slices.ContainsFunc(job.Needs, func(need string) bool { return j.needs[need] != success })
	if !j.allows(job.If) {
		return skipped
	}
	// A job that starts in spite of a cancel runs its steps as any other.
	late := j.run.cancelled()
	j.failed = false
	maps.Copy(j.env, j.workflow.Env)
	maps.Copy(j.env, map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_JOB": j.id, "GITHUB_REPOSITORY": "acme/infra", "GITHUB_SERVER_URL": "https://github.example", "GITHUB_RUN_ID": "7",
		"GITHUB_PATH": j.dir + "/path", "GITHUB_STEP_SUMMARY": j.dir + "/summary.md", "RUNNER_TEMP": j.dir + "/temp",
	})
	check(os.Mkdir(j.env["RUNNER_TEMP"], 0o755))
	result := success
	for _, s := range job.Steps {
		outcome := skipped
		if late && s.If == "" && !j.failed || j.allows(s.If) {
			outcome = j.runStep(s, late)
		}
		if j.steps[s.ID] = outcome; result == success && (outcome == failure || outcome == cancelled) {
			result, j.failed = outcome, true
		}
	}
	copyInto(filepath.Join(j.run.dir, "artifacts", "summary-of-"+j.id), j.env["GITHUB_STEP_SUMMARY"])
	return result
}

func (j *githubJob) runStep(s step, late bool) string {
	if s.Uses != "" {
		return j.action(s.Uses, j.expandAll(s.With))
	}
	onCancel := githubCancel
	if late || strings.Contains(s.If, "always()") {
		onCancel = nil
	}
	outcome := j.shell(j.expand(s.Run), j.workflow.Defaults.Run.Dir, j.expandAll(s.Env), onCancel)
	if added, err := os.ReadFile(j.env["GITHUB_PATH"]); err == nil {
		j.env["PATH"] = strings.TrimSpace(string(added)) + ":" + j.run.p.Env["PATH"]
	}
	return outcome
}

func (j *githubJob) action(uses string, with map[string]string) string {
	artifacts := filepath.Join(j.run.dir, "artifacts")
	switch name, _, _ := strings.Cut(uses, "@"); name {
	case "actions/checkout":
		j.checkout()
	case "actions/upload-artifact":
		source := with["path"]
		if info, err := os.Stat(source); err == nil && info.IsDir() {
			source += "/."
		}
		copyInto(filepath.Join(artifacts, with["name"]), source)
	case "actions/download-artifact":
		if with["name"] != "" {
			if !copyInto(with["path"], filepath.Join(artifacts, with["name"])+"/.") {
				return failure
			}
			break
		}
		for _, found := range must(filepath.Glob(filepath.Join(artifacts, with["pattern"]))) {
			copyInto(with["path"], found)
		}
	default:
		panic("the runner has no stand-in for " + uses)
	}
	return success
}

var (
	embedded       = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
	statusFunction = regexp.MustCompile(`(always|cancelled|success)\(\)`)
)

func (j *githubJob) allows(condition string) bool {
	condition = embedded.ReplaceAllString(condition, "$1")
	if !statusFunction.MatchString(condition) {
		condition = "success() && (" + cmp.Or(condition, "true") + ")"
	}
	return j.evaluate(condition).True()
}

func (j *githubJob) expand(text string) string {
	return embedded.ReplaceAllStringFunc(text, func(match string) string {
		return must(convert.Convert(j.evaluate(embedded.FindStringSubmatch(match)[1]), cty.String)).AsString()
	})
}

func (j *githubJob) expandAll(texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for name, text := range texts {
		expanded[name] = j.expand(text)
	}
	return expanded
}

// evaluate reads an expression as HCL, which but for its quotes has the same syntax.
func (j *githubJob) evaluate(source string) cty.Value {
	type object = map[string]cty.Value
	text, constant := cty.StringVal, func(value bool) function.Function {
		return function.New(&function.Spec{
			Type: function.StaticReturnType(cty.Bool),
			Impl: func([]cty.Value, cty.Type) (cty.Value, error) { return cty.BoolVal(value), nil },
		})
	}
	each := func(values map[string]string, field string) cty.Value {
		all := object{}
		for name, value := range values {
			all[name] = cty.ObjectVal(object{field: text(value)})
		}
		return cty.ObjectVal(all)
	}
	r := j.run
	scope := &hcl.EvalContext{
		Functions: map[string]function.Function{"always": constant(true), "cancelled": constant(r.cancelled()), "success": constant(!j.failed && !r.cancelled())},
		Variables: object{
			"needs": each(j.needs, "result"), "steps": each(j.steps, "outcome"),
			"runner":  cty.ObjectVal(object{"temp": text(j.env["RUNNER_TEMP"])}),
			"secrets": cty.ObjectVal(object{keyVariable: text(r.p.Env[keyVariable])}),
			"github": cty.ObjectVal(object{
				"event_name": text([]string{push: "push", pullRequest: "pull_request", schedule: "schedule"}[j.event]),
				"ref":        text("refs/heads/main"), "repository": text("acme/infra"), "job": text(j.id), "run_attempt": text("1"), "token": text("token"),
				"event": cty.ObjectVal(object{"pull_request": cty.ObjectVal(object{"number": text("12"), "head": each(map[string]string{"repo": "acme/infra"}, "full_name")})}),
			}),
		},
	}
	expression, problems := hclsyntax.ParseExpression([]byte(strings.ReplaceAll(source, "'", `"`)), "if", hcl.InitialPos)
	if problems.HasErrors() {
		panic(problems)
	}
	value, problems := expression.Value(scope)
	if problems.HasErrors() {
		panic(problems)
	}
	return value
}
