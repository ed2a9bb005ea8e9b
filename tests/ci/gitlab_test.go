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

	"go.yaml.in/yaml/v3"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

const gitlabFile = ".gitlab-ci.yml"

var gitlabCancel = []signal{{syscall.SIGTERM, 10 * time.Second}}

type gitlabConfig struct {
	Stages    []string
	Variables map[string]string
	Workflow  struct{ Rules []rule }
	Jobs      map[string]yaml.Node `yaml:",inline"`
}

type rule struct{ If, When string }

type gitlabJob struct {
	Stage, When  string
	Rules        []rule
	Needs        []need
	Dependencies []string
	Before       []string `yaml:"before_script"`
	Script       []string
	After        []string `yaml:"after_script"`
	Trigger      *struct{ Include []struct{ Local string } }
	Artifacts    struct {
		When  string
		Paths []string
	}
}

type need struct {
	Job       string
	Artifacts bool
}

func (n *need) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = need{node.Value, true}
		return nil
	}
	type fields need
	return node.Decode((*fields)(n))
}

// extend decodes what a job extends, and then the job over it.
func (c *gitlabConfig) extend(job *gitlabJob, name string) {
	node, known := c.Jobs[name]
	if !known {
		panic("there is no job " + name)
	}
	var own struct{ Extends yaml.Node }
	check(node.Decode(&own))
	if own.Extends.Value != "" {
		c.extend(job, own.Extends.Value)
	}
	for _, parent := range own.Extends.Content {
		c.extend(job, parent.Value)
	}
	check(node.Decode(job))
}

// gitlabJobs returns the jobs of the pipeline that these variables start. A child pipeline takes the place of its trigger.
func gitlabJobs(p *harness.Project, file string, env map[string]string) (*gitlabConfig, map[string]gitlabJob) {
	var c gitlabConfig
	check(yaml.Unmarshal([]byte(p.ReadFile(file)), &c))
	jobs := map[string]gitlabJob{}
	for name := range c.Jobs {
		var job gitlabJob
		c.extend(&job, name)
		matched := firstRule(job.Rules, env)
		if strings.HasPrefix(name, ".") || matched == nil || firstRule(c.Workflow.Rules, env) == nil {
			continue
		}
		if job.Trigger != nil {
			env["CI_PIPELINE_SOURCE"] = "parent_pipeline"
			return gitlabJobs(p, job.Trigger.Include[0].Local, env)
		}
		job.When = cmp.Or(matched.When, job.When)
		jobs[name] = job
	}
	return &c, jobs
}

func firstRule(rules []rule, env map[string]string) *rule {
	fails := func(test string) bool {
		words := strings.Fields(test)
		value := env[words[0][1:]]
		switch {
		case len(words) == 1:
			return value == ""
		case words[1] == "=~":
			return !regexp.MustCompile(strings.Trim(words[2], "/")).MatchString(value)
		default:
			return value != strings.Trim(words[2], `"`)
		}
	}
	for _, r := range rules {
		if !slices.ContainsFunc(strings.Split(r.If, " && "), fails) {
			return &r
		}
	}
	return nil
}

func startGitLab(t *testing.T, p *harness.Project, e event) *run {
	env := []map[string]string{
		push:        {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"},
		schedule:    {"CI_PIPELINE_SOURCE": "schedule", "CI_COMMIT_BRANCH": "main"},
		pullRequest: {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "12"},
	}[e]
	env["GITLAB_CI"], env["GITLAB_TOKEN"], env[keyVariable] = "true", "token", p.Env[keyVariable]
	c, jobs := gitlabJobs(p, gitlabFile, env)
	r, waits := newRun(t, p), map[string][]string{}
	for name, job := range jobs {
		waits[name] = nil
		for _, n := range job.Needs {
			waits[name] = append(waits[name], n.Job)
		}
		for other := range jobs {
			if job.Needs == nil && slices.Index(c.Stages, jobs[other].Stage) < slices.Index(c.Stages, job.Stage) {
				waits[name] = append(waits[name], other)
			}
		}
	}
	r.start(waits, func(name string, earlier map[string]string) string {
		job := jobs[name]
		if r.cancelled() || job.When != "always" && slices.ContainsFunc(waits[name], func(need string) bool { return earlier[need] != success }) {
			return skipped
		}
		m := r.newMachine(name)
		defer m.discard()
		maps.Copy(m.env, c.Variables)
		maps.Copy(m.env, env)
		m.env["CI_JOB_NAME"], m.env["CI_JOB_URL"] = name, "https://gitlab.example/jobs/7"
		return job.work(m, waits[name])
	})
	return r
}

func (job gitlabJob) work(m *machine, earlier []string) string {
	artifacts := filepath.Join(m.run.dir, "artifacts")
	check(os.MkdirAll(artifacts, 0o755))
	m.checkout()
	for _, other := range earlier {
		if !slices.Contains(job.Needs, need{other, false}) && (job.Dependencies == nil || slices.Contains(job.Dependencies, other)) {
			copyInto(m.repo, filepath.Join(artifacts, other)+"/.")
		}
	}
	result := m.shell(strings.Join(slices.Concat(job.Before, job.Script), "\n"), "", nil, gitlabCancel)
	m.shell(strings.Join(job.After, "\n"), "", nil, nil)
	if result == success || job.Artifacts.When == "always" {
		for _, path := range job.Artifacts.Paths {
			copyInto(filepath.Join(artifacts, m.id, filepath.Dir(path)), filepath.Join(m.repo, path))
		}
	}
	return result
}
