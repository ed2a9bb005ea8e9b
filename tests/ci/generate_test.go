//go:build linux && real

package ci

import (
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func shapes() map[string][]harness.Stack {
	chain, fan := numbered(1000), numbered(200)
	for n := 1; n < len(chain); n++ {
		chain[n].After = []string{chain[n-1].Name}
	}
	for _, stack := range fan[1:] {
		fan[0].After = append(fan[0].After, stack.Name)
	}
	var awkward []harness.Stack
	for _, name := range []string{"web", "Web", "a.b", "a_b", "1st", "-rf", "synth", "image", "é", "${{ secrets.X }}", "$(false)", "a: b #c"} {
		awkward = append(awkward, harness.Stack{Name: name})
	}
	return map[string][]harness.Stack{"none": nil, "one": numbered(1), "257": numbered(257), "chain": chain, "fan": fan, "awkward": awkward}
}

var everySetting = harness.Block{
	"branch": "release/1.x", "drift": "17 5 * * *", "prune": true, "setup": []string{"npm ci", "if true; then", "  echo '# done: yes'", "fi"},
	"env":   harness.Block{"TF_VAR_region": "eu: west"},
	"flags": harness.Block{"plan": []string{"--var", "a=it's #1"}, "deploy": []string{"--changed"}, "prune": []string{"web-*"}, "drift": []string{"--parallelism=2"}},
	"github": harness.Block{
		"runsOn": []string{"self-hosted", "linux"}, "environment": "production", "secrets": []string{"TF_HTTP_PASSWORD"},
		"permissions": harness.Block{"id-token": "write"},
		"steps":       []harness.Block{{"uses": "actions/setup-node@v6", "with": harness.Block{"node-version": 22}}},
	},
	"gitlab": harness.Block{"image": "alpine", "tags": []string{"big"}, "idTokens": harness.Block{"OIDC": "sts"}, "login": []string{"export A=b"}},
}

func TestPipelinesAreValidAtEverySize(t *testing.T) {
	t.Parallel()
	for name, stacks := range shapes() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, settings := range []harness.Block{nil, everySetting} {
				p, _ := newProject(t, settings)
				if settings != nil {
					p.WriteFile("go.mod", "module example.com/infra")
				}
				github.commit(p, stacks...)
				p.Exec(harness.Tool(t, "actionlint"), workflowFile).ExpectExit(0)
				if text := p.ReadFile(workflowFile); len(text) > 500_000 || strings.Count(text, "runs-on:") > 256 || strings.Contains(text, "{{ secrets.X") {
					t.Errorf("the workflow has %d bytes and %d jobs, or a name became an expression", len(text), strings.Count(text, "runs-on:"))
				}
				p.WriteFile(gitlabFile, p.Run("ci", "gitlab", "--skip-synth").ExpectExit(0).Stdout)
				expectGitLabLimits(t, p, settings["branch"], min(len(stacks), 250))
			}
		})
	}
}

func expectGitLabLimits(t *testing.T, p *harness.Project, branch any, deploys int) {
	env := map[string]string{"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"}
	if name, set := branch.(string); set {
		env["CI_COMMIT_BRANCH"] = name
	}
	c, jobs := gitlabJobs(p, gitlabFile, env)
	needed := map[string]bool{}
	for name, job := range jobs {
		if len(job.Needs) > 50 || len(job.Script) == 0 || !slices.Contains(c.Stages, job.Stage) {
			t.Errorf("%s is not valid: %+v", name, job)
		}
		for _, n := range job.Needs {
			needed[n.Job] = true
		}
		if job.Stage == "deploy" && !strings.HasPrefix(name, "join-") {
			deploys--
		}
	}
	for name := range needed {
		if _, known := jobs[name]; !known {
			t.Errorf("a job needs %s, which is not in the pipeline", name)
		}
	}
	if deploys != 0 || jobs["synth"].Script == nil {
		t.Errorf("the pipeline lacks its synth job, or %d others", deploys)
	}
}

func TestGitLabJoinsKeepEveryNeed(t *testing.T) {
	t.Parallel()
	p, _ := newProject(t, nil)
	gitlab.commit(p, shapes()["fan"]...)
	_, jobs := gitlabJobs(p, gitlabFile, map[string]string{"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"})
	reached := map[string]bool{}
	for _, join := range jobs["deploy-s0000"].Needs {
		for _, n := range jobs[join.Job].Needs {
			reached[n.Job] = true
		}
	}
	if len(reached) != 199 {
		t.Errorf("the last stack waits for %d of 199 others", len(reached))
	}
}

func TestPipelineOfThisRepositoryIsValid(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	result := p.Launch(harness.Command{Dir: harness.Root(t), Args: []string{"ci", "github", "--output", p.Path("out")}}).Wait()
	p.WriteFile(workflowFile, result.ExpectExit(0).ExpectOutput("go install ./orchestrator", "local backend").Stdout)
	p.Exec(harness.Tool(t, "actionlint"), workflowFile).ExpectExit(0)
}
