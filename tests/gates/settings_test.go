//go:build unix

// Package gates tests gates and jobs through the built command.
package gates

import (
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

type (
	block = harness.Block
	stack = harness.Stack
)

func newProject(t *testing.T) *harness.Project {
	t.Parallel()
	return harness.New(t)
}

// quick returns a list of one gate that looks often.
func quick(kind string, settings block) []block {
	return []block{{kind: settings, "interval": "20ms"}}
}

func stepGate(step *harness.Step) []block { return quick("command", block{"run": step.Run()}) }

func stepJob(on string, step *harness.Step) block { return block{"on": on, "run": step.Run()} }

func shellJob(on, script string, args ...string) block {
	return block{"on": on, "run": append([]string{"sh", "-c", script, "sh"}, args...)}
}

func expectReason(result *harness.Result, stack string, texts ...string) {
	for _, text := range texts {
		if reason := result.Report().Stacks[stack].Reason; !strings.Contains(reason, text) {
			result.Fatalf("want %q in the reason of %s: %s", text, stack, reason)
		}
	}
}

func expectNote(result *harness.Result, stack, text string) {
	if notes := result.Report().Stacks[stack].Notes; !strings.Contains(strings.Join(notes, "\n"), text) {
		result.Fatalf("want %q in the notes of %s: %q", text, stack, notes)
	}
}

func expectTrace(t *testing.T, p *harness.Project, started string) {
	t.Helper()
	var got []string
	for _, event := range p.Trace() {
		if name, ok := strings.CutPrefix(event, "start "); ok {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, strings.Fields(started)) {
		t.Fatalf("these steps started: %v, want %s", got, started)
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsApplied(t *testing.T) {
	p := newProject(t)
	first := p.Step("first")
	for want, settings := range map[string]block{
		`unknown key "redy"`:                       {"redy": []block{}},
		`ready[0].http: unknown key "uri"`:         {"ready": quick("http", block{"uri": "http://127.0.0.1"})},
		`ready[0].timeout: "5" is not a duration`:  {"ready": []block{{"tcp": block{"address": "127.0.0.1:1"}, "timeout": "5"}}},
		`on is "post-deply"`:                       {"jobs": []block{stepJob("post-deply", first)}},
		`unknown output "ulr": the stack has url`:  {"stopped": quick("http", block{"url": "${output.ulr}"})},
		`jobs[0].run[4]: unknown output "missing"`: {"jobs": []block{shellJob("failed-deploy", "true", "${output.missing}")}},
	} {
		for _, inCode := range []bool{false, true} {
			last := stack{Name: "last", After: []string{"first"}, Outputs: block{"url": "x"}}
			if p.Settings = (block{"stacks": block{"la*": settings}}); inCode {
				p.Settings, last.Settings = nil, settings
			}
			p.Write(stack{Name: "first", Main: first.Resource()}, last)
			p.Deploy().ExpectExit(1).ExpectOutput(want)
		}
	}
	expectTrace(t, p, "")
}
