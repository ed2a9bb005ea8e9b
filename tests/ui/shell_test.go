//go:build unix

package ui_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestCompletionOffersStacksWithoutRunningTheApp(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(harness.Stack{Name: "dev-db"}, harness.Stack{Name: "dev-web"}, harness.Stack{Name: "prod-web"})
	offers := func(want string, words ...string) {
		t.Helper()
		result := p.Run(append([]string{"__complete"}, words...)...).ExpectExit(0)
		// The last line tells the shell not to offer files.
		if got := strings.Join(strings.Fields(result.Stdout), " "); got != strings.TrimSpace(want+" :4") {
			result.Fatalf("offered %q, want %q", got, want)
		}
	}
	offers("", "deploy", "")
	p.Synth()
	offers("dev-db dev-web", "deploy", "dev")
	offers("dev-web prod-web", "plan", "dev-db", "")
	offers("prod-web", "destroy", "prod-web", "--allow-vanished", "p")
	offers("prod-web", "unlock", "p")
	offers("", "forget", "dev-db", "")
	offers("", "deploy", "--output", "elsewhere", "")
	offers("dot json mermaid tree", "graph", "--format", "")
	p.Run("completion", "bash").ExpectExit(0).ExpectOutput("__complete")
}

func TestAWrongShellOrHelpTopicFails(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	for words, want := range map[string]string{"completion": "name a shell", "completion bsh": "name a shell", "help deplyo": "deploy"} {
		if result := p.Run(strings.Fields(words)...).ExpectExit(1).ExpectOutput(want); result.Stdout != "" {
			result.Fatalf("a script would save what it printed")
		}
	}
	p.Run("help").ExpectExit(0).ExpectOutput("Usage:")
	p.Run("help", "ci", "github").ExpectExit(0).ExpectOutput("--check")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	result := harness.New(t).Run("--version").ExpectExit(0)
	if !regexp.MustCompile(`^orchestrator version (v\d\S+|\(devel\)) \w+/\w+\n$`).MatchString(result.Stdout) {
		result.Fatalf("that is no version")
	}
}

func TestEveryCommandsHelpFitsAndHasAnExample(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(p.Run("--help").ExpectExit(0).Stdout, -1)
	if len(commands) < 15 {
		t.Fatalf("the help lists only %v", commands)
	}
	for _, command := range commands {
		result := p.Run(command[1], "--help").ExpectExit(0)
		if !regexp.MustCompile(`(?s)Examples:\n.*orchestrator ` + command[1]).MatchString(result.Stdout) {
			result.Fatalf("no example")
		}
		// Cobra's own last line is left as it is.
		if text, _, _ := strings.Cut(result.Stdout, "\nUse \""); regexp.MustCompile(`(?m)^(\S.{80}|  -.{78}|      -.{74}| {30}.{51})`).MatchString(text) {
			result.Fatalf("a description is wider than a terminal")
		}
	}
}
