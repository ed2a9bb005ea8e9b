//go:build unix

package faults_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var recoverScenarios = []scenario{everythingDies, tornLocalState}

func TestRecover(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, recoverScenarios...)
	play(t, harness.OnPath, deployAfterEverythingDied, recoverIsKilled, unprovenLock, secondRun, backups, journalCannotBeWritten,
		anotherRunFillsTheAddress, severalStacksDie)
}

func (s *scene) losePower() {
	run := s.midApply()
	run.AwaitOutput("terraform_data.slow: Creating")
	s.KillAll()
	run.Wait()
}

func everythingDies(s *scene) {
	s.losePower()
	// Of what was never synced nothing is left, and the last line of the journal is torn.
	for _, name := range []string{"output", "trace", "process.jsonl"} {
		s.Remove(s.glob(".orchestrator/pending/*/" + name)[0])
	}
	journal := s.glob(".orchestrator/pending/*/journal.jsonl")[0]
	s.WriteFile(journal, s.ReadFile(journal)+`{"resource":{"time":"20`)

	s.Run("status", "--skip-synth").ExpectExit(0).ExpectOutput("was not seen to end", "terraform_data.main (created; id=")
	s.Run("recover").ExpectExit(1).ExpectOutput("--auto-approve")
	named := s.recover().ExpectExit(0).ExpectOutput("released lock", "terraform_data.slow (was being created")
	s.backend.ExpectUnlocked()
	id := regexp.MustCompile(`main \(created; id=([\w-]+)`).FindStringSubmatch(named.Output())[1]
	if blocks := s.ReadFile(s.glob(".orchestrator/pending/*/imports.tf")[0]); !strings.Contains(blocks, "to = terraform_data.main\n  id = \""+id+"\"") {
		s.t.Fatalf("no import block for main in\n%s", blocks)
	}
	s.recover().ExpectExit(0).ExpectOutput(id)

	s.recover("--adopt").ExpectExit(0).ExpectOutput("imported terraform_data.main", "terraform_data.slow cannot be imported")
	s.slow.Release()
	s.Deploy().ExpectExit(0).ExpectOutput("terraform_data.slow (was being created")
	if got := s.backend.State("a").ID("main"); got != id {
		s.t.Fatalf("main has id %s, want the adopted %s", got, id)
	}
}

func deployAfterEverythingDied(s *scene) {
	s.losePower()
	s.slow.Release()
	s.Deploy().ExpectExit(1).ExpectStatuses("a=failed child=blocked").ExpectOutput("released lock", "terraform_data.main (created; id=")
	s.Deploy().ExpectExit(0).ExpectOutput("terraform_data.main (created; id=")
}

func recoverIsKilled(s *scene) {
	s.losePower()
	s.backend.FreeLock("a")
	// It dies holding the lock with which it asks who holds the lock.
	arrived, release := s.backend.Hold(harness.Lock, "a")
	run := s.Start("recover", "--auto-approve")
	run.Await("the check of the lock", arrived)
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
	release()
	s.recover().ExpectExit(0).ExpectOutput("terraform_data.main (created; id=")
	s.backend.ExpectUnlocked()
}

// With no trace and no event, a lock that looks like ours may still be another job's.
func unprovenLock(s *scene) {
	s.Env["TF_LOG"] = "ERROR"
	arrived, release := s.backend.Hold(harness.Lock, "a")
	run := s.Start("plan", "a")
	run.Await("the plan's lock", arrived)
	s.KillAll()
	run.Wait()
	release()
	held := s.backend.Locks()["a"]
	s.recover().ExpectExit(1).ExpectOutput("nothing proves", "unlock a --id "+held.ID)
	s.expectHolder(held)

	asking := s.Launch(harness.Command{Args: []string{"recover"}, Terminal: true})
	asking.AwaitOutput("Repair this?")
	asking.Type("yes\r")
	asking.AwaitOutput("shall it be freed?")
	asking.Type("yes\r")
	asking.Wait().ExpectExit(0)
	s.backend.ExpectUnlocked()
}

func tornLocalState(s *scene) {
	s.Backend = func(stack string) (string, harness.Block) {
		return "local", harness.Block{"path": s.Path("terraform." + stack + ".tfstate")}
	}
	s.deployMainOnly()
	before := s.ReadFile("terraform.a.tfstate")
	s.losePower()
	s.WriteFile("terraform.a.tfstate", "")
	s.Run("plan").ExpectExit(1).ExpectOutput("cut short")
	s.recover().ExpectExit(0).ExpectOutput("restored the state")
	if s.ReadFile("terraform.a.tfstate") != before {
		s.t.Fatal("the state from before the apply was not restored")
	}
}

func secondRun(s *scene) {
	run := s.midApply()
	for _, args := range [][]string{{"deploy", "*", "--auto-approve"}, {"synth"}, {"recover", "--auto-approve"}} {
		s.Run(args...).ExpectExit(1).ExpectOutput(fmt.Sprintf("another run (process %d)", run.PID()))
	}
	s.Run("status").ExpectExit(0).ExpectOutput("is still running")
	s.slow.Release()
	run.Wait().ExpectExit(0)
}

func backups(s *scene) {
	s.deployMainOnly()
	s.slow.Release()
	before := string(s.backend.Raw("a"))
	s.Deploy().ExpectExit(0)
	s.Deploy().ExpectExit(0).ExpectStatuses("a=unchanged")
	after := string(s.backend.Raw("a"))
	s.Destroy().ExpectExit(0)
	var kept []string
	for _, file := range s.glob(".orchestrator/backups/a/*/*") {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			s.t.Fatalf("%s is not private: %v", file, err)
		}
		kept = append(kept, s.ReadFile(file))
	}
	if !slices.Equal(kept, []string{before, after}) {
		s.t.Fatalf("want the exact states from before the change and before the destroy, got %q", kept)
	}
}

func journalCannotBeWritten(s *scene) {
	s.deployMainOnly()
	s.Synth()
	locks := len(s.backend.Requests(harness.Lock, ""))
	// With this limit every write to a file fails, as on a full disk.
	s.Exec("sh", "-c", `trap '' XFSZ; ulimit -f 0; exec "$0" deploy a --auto-approve --skip-synth >/dev/null 2>&1`, harness.Binary(s.t)).ExpectExit(1)
	if len(s.backend.Requests(harness.Lock, "")) != locks {
		s.t.Fatal("Terraform ran with no journal")
	}
	s.slow.Release()
	s.Deploy().ExpectExit(0).ExpectStatuses("a=applied")
}

func anotherRunFillsTheAddress(s *scene) {
	s.losePower()
	s.backend.FreeLock("a")
	s.slow.Release()
	s.Checkout().Deploy().ExpectExit(0)
	s.recover().ExpectExit(0).ExpectOutput("terraform_data.main (created; id=", "terraform_data.slow (was being created")
}

func severalStacksDie(s *scene) {
	other := s.Slow("other")
	s.Write(chain("a", s.slow), chain("b", other))
	run := s.midApply()
	run.AwaitStep(other)
	s.KillAll()
	run.Wait()
	s.recover().ExpectExit(0).ExpectOutput("a: applied", "b: applied")
	s.backend.ExpectUnlocked()
}
