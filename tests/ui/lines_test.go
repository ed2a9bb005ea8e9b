//go:build unix

// Package ui_test checks what the built command shows to people and programs.
package ui_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestTwentyNoisyStacks(t *testing.T) {
	t.Parallel()
	const stacks, lines = 20, 100
	p := harness.New(t)
	var app []harness.Stack
	for i := range stacks {
		// Each line is written in two parts, so that an unbuffered copy would tear it.
		script := fmt.Sprintf(`for n in $(seq %d); do printf '\033[31mnoise s%02d '; printf '%%s\033[2J\n' $n; done`, lines, i)
		if i == 7 {
			script += "; exit 1"
		}
		app = append(app, harness.Stack{Name: fmt.Sprintf("s%02d", i), Main: harness.Provisioner(script)})
	}
	p.Write(app...)
	result := p.Deploy("*", "--parallelism", "-1").ExpectExit(1).ExpectNoOutput("\x1b")

	for name, stack := range result.Report().Stacks {
		noise := regexp.MustCompile(`(?m)^` + name + ` \| .*\(local-exec\): noise ` + name + ` \d+$`)
		if shown := len(noise.FindAllString(result.Stderr, -1)); shown != lines {
			result.Fatalf("%s has %d whole, labelled lines, want %d", name, shown, lines)
		}
		if log := p.ReadFile(stack.Log); strings.Count(log, "noise s") != strings.Count(log, "noise "+name) || strings.Count(log, "noise s") < lines {
			t.Errorf("the log of %s is not its own, or not whole:\n%s", name, log)
		}
		if !regexp.MustCompile(`(?m)^` + name + ` +` + stack.Status + ` +\d +0 +0 +\d`).MatchString(result.Stdout) {
			result.Fatalf("the table has no row for %s", name)
		}
	}
	if !strings.Contains(result.Stdout, "20 stacks: 1 failed, 19 applied") || !strings.Contains(result.Stdout, "s07: failed\n") {
		result.Fatalf("the summary does not tell of the failure")
	}
}

func TestJSONEvents(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(
		harness.Stack{Name: "a", Outputs: harness.Block{"url": "x"}},
		harness.Stack{Name: "b", Reads: []string{"a"}, Main: harness.Bad()},
		harness.Stack{Name: "c", Reads: []string{"b"}},
	)
	result := p.Deploy("*", "--json").ExpectExit(1)
	var seen []string
	var last struct {
		Version           int
		Time, Kind, Stack string
		Result            struct{ Status string }
		Report            harness.Report
	}
	for line := range strings.Lines(result.Stdout) {
		last.Version, last.Stack, last.Result.Status = 0, "", ""
		if err := json.Unmarshal([]byte(line), &last); err != nil || last.Version != 1 || last.Time == "" {
			result.Fatalf("%q is not a versioned event: %v", line, err)
		}
		seen = append(seen, strings.TrimSpace(last.Kind+" "+last.Stack+" "+last.Result.Status))
	}
	rest := seen
	for _, want := range []string{
		"run_started", "phase a", "resource_done a", "stack_finished a applied", "output b", "stack_finished b failed", "stack_finished c blocked",
	} {
		at := slices.Index(rest, want)
		if at < 0 {
			result.Fatalf("%q is missing or out of order in %q", want, seen)
		}
		rest = rest[at:]
	}
	if last.Kind != "report" || last.Report.Stacks["b"].Reason != result.Report().Stacks["b"].Reason {
		result.Fatalf("the last line is not the report")
	}
}

func TestJSONEndsWithTheReportWhenNothingCouldStart(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(harness.Stack{Name: "a"})
	result := p.Deploy("*", "--json", "--app", "echo no such file; exit 3").ExpectExit(1)
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	var last struct{ Report harness.Report }
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || last.Report.Error == "" {
		result.Fatalf("the last line is not a report with the error: %v", err)
	}
}

func TestGitHubLog(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Env["GITHUB_ACTIONS"] = "true"
	const commands = `printf '::add-mask::x\n##[add-mask]x\n'`
	p.Write(harness.Stack{Name: "a", Main: harness.Provisioner(commands + "; exit 1")})
	p.Synth()
	result := p.Deploy("*", "--app", commands+"; cp -R app/. cdktf.out").ExpectExit(1).
		ExpectOutput("::group::a\n", "::endgroup::\n", "::error title=a failed::", "add-mask").ExpectNoOutput("##[")
	if regexp.MustCompile(`(?m)^\s*::add-mask`).MatchString(result.Output()) {
		result.Fatalf("a stack's text became a workflow command")
	}
}

func TestUnreadStderrHoldsUpNoStack(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	last := p.Step("last")
	p.Write(
		harness.Stack{Name: "a", Main: harness.Provisioner("for n in $(seq 300); do printf '%01000d\n' 0; done")},
		harness.Stack{Name: "b", Reads: []string{"a"}, Main: last.Resource()},
	)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	run := p.Launch(harness.Command{Args: []string{"deploy", "*", "--auto-approve"}, Stderr: writer})
	run.AwaitStep(last)
	_ = reader.Close()
	run.Wait().ExpectExit(0).ExpectOutput("2 stacks: 2 applied")
}
