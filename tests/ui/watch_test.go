//go:build unix

package ui_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestWatchRedeploysWhatChangedAndInterruptsNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Config = harness.Block{"watchPattern": []string{"./app/**"}}
	slow := p.Slow("slow")
	app := func(version string) {
		p.Write(
			harness.Stack{Name: "a", Main: slow.Resource()},
			harness.Stack{Name: "b", Outputs: harness.Block{"version": version}},
		)
	}
	app("first")
	run := p.Start("watch", "--auto-approve")
	awaitRounds := func(n int) {
		run.Await(fmt.Sprint("round ", n), func() bool { return strings.Count(run.Output(), "Watching for changes") >= n })
	}

	run.AwaitStep(slow)
	app("edited-during-the-apply")
	slow.Release()
	run.AwaitOutput("edited-during-the-apply")
	awaitRounds(2)
	if slow.Starts() != 1 || slow.Ends() != 1 || !regexp.MustCompile(`(?m)^a +skipped`).MatchString(run.Output()) {
		t.Fatalf("a started %d times and ended %d times:\n%s", slow.Starts(), slow.Ends(), run.Output())
	}

	manifest := p.ReadFile("app/manifest.json")
	p.WriteFile("app/manifest.json", "{")
	run.AwaitOutput("Error: ")
	awaitRounds(3)
	p.WriteFile("app/manifest.json", manifest)
	run.AwaitOutput("2 stacks: 2 skipped")

	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(130)
	if got := p.State("b").Outputs["version"].Value; got != "edited-during-the-apply" {
		t.Errorf("b has version %v", got)
	}
}

func TestWatchFollowsVariableFilesInOtherFolders(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(harness.Stack{Name: "a"})
	p.WriteFile("envs/dev.tfvars", "size = 1\n")
	run := p.Start("watch", "--auto-approve", "--var-file", "envs/dev.tfvars")
	run.AwaitOutput("Watching for changes")
	p.WriteFile("envs/dev.tfvars", "size = 2\n")
	run.Await("a second round", func() bool { return strings.Count(run.Output(), "Watching for changes") >= 2 })
	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(130)
}

func TestWatchNeedsAutoApprove(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write(harness.Stack{Name: "a"})
	p.Run("watch").ExpectExit(1).ExpectOutput("--auto-approve")
	if p.Exists("cdktf.out") {
		t.Error("the app was run")
	}
}
