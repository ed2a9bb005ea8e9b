//go:build unix

package faults_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var killScenarios = []scenario{groupKilled, terraformKilled, terraformKilledAsItLocks, lockRetakenAfterOurs, killedWhileWaitingForALock}

func TestKills(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, killScenarios...)
	play(t, harness.OnPath, orchestratorKilled, guardKilled, guardKilledThenInterrupt, terraformKilledUnderTheUsersLog)
}

func orchestratorKilled(s *scene) {
	// The provisioner's shell has a child of its own, which Terraform's interrupt does not reach.
	a := chain("a", s.slow)
	a.Resources["slow"] = harness.Merge(a.Resources["slow"], harness.Provisioner("sleep 600 & "+s.slow.Command()+"; kill $!"))
	s.Write(a)
	run := s.midApply()
	run.Signal(syscall.SIGKILL)
	run.Wait()
	s.expectSavedAndUnlocked()
}

func groupKilled(s *scene) {
	run := s.midApply()
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
	s.expectSavedAndUnlocked()
}

func (s *scene) killGuard() {
	s.kill(s.findProcess(func(program, rest string) bool {
		return strings.HasPrefix(program, "orchestrator") && strings.HasPrefix(rest, "apply")
	}))
}

func guardKilled(s *scene) {
	run := s.midApply()
	s.killGuard()
	s.slow.Release()
	run.Wait().ExpectExit(0).ExpectStatuses("a=applied child=applied")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main", "slow")
}

func guardKilledThenInterrupt(s *scene) {
	run := s.midApply()
	s.killGuard()
	run.Signal(syscall.SIGINT)
	run.Wait().ExpectExit(130)
	s.expectSavedAndUnlocked()
}

func terraformKilled(s *scene) {
	run := s.midApply("--retries", "2")
	s.kill(s.slow.ParentPID())
	run.Wait().ExpectExit(1).ExpectStatuses("a=failed child=blocked").
		ExpectOutput("terraform_data.main (created; id=", "terraform_data.slow (was being created")
	s.ExpectNoProcesses()
	s.backend.ExpectUnlocked()
	if s.slow.Starts() != 1 {
		s.t.Fatal("a stack with unrecorded resources was retried")
	}

	s.slow.Release()
	s.Deploy().ExpectExit(0).ExpectOutput("terraform_data.main (created; id=")
	s.recover("--adopt").ExpectExit(0).ExpectOutput("has been created again")
	s.Run("status", "--skip-synth").ExpectOutput("terraform_data.main", "imports.tf")
	s.recover("--dismiss", "a").ExpectExit(0)
	s.expectNothingPending()
}

// With the user's own TF_LOG there is no trace, and the first resource event is the evidence.
func terraformKilledUnderTheUsersLog(s *scene) {
	s.Env["TF_LOG"] = "ERROR"
	run := s.midApply()
	s.kill(s.slow.ParentPID())
	run.Wait().ExpectExit(1)
	s.backend.ExpectUnlocked()
}

// It has printed nothing yet, and never learns that it got the lock.
func terraformKilledAsItLocks(s *scene) {
	arrived, release := s.backend.Hold(harness.Lock, "a")
	run := s.Start("plan")
	run.Await("the plan's lock", arrived)
	s.kill(s.terraformPID("plan"))
	release()
	run.Wait().ExpectExit(1).ExpectStatuses("a=failed child=blocked")
	s.backend.ExpectUnlocked()
	s.expectNothingPending()
}

func lockRetakenAfterOurs(s *scene) {
	run := s.midApply()
	ours := s.backend.Locks()["a"]
	theirs := s.lookalike(ours.Version, ours.Operation)
	s.backend.SetLock("a", theirs)
	s.kill(s.slow.ParentPID())
	run.Wait().ExpectExit(1).ExpectOutput("unlock a --id " + theirs.ID)
	s.recover().ExpectExit(0)
	s.expectHolder(theirs)
}

// The other lock is taken after our Terraform started, and before ours ever held one.
func killedWhileWaitingForALock(s *scene) {
	taken := make(chan harness.LockInfo, 1)
	s.backend.Before(func(r harness.Request) {
		if r.Method == harness.Lock && len(taken) == 0 {
			theirs := s.lookalike(r.Lock.Version, r.Lock.Operation)
			theirs.Created = theirs.Created.Add(traceResolution)
			s.backend.SetLock("a", theirs)
			taken <- theirs
		}
	})
	run := s.Start("plan", "a", "--lock-timeout", "10m")
	run.Await("a refused lock", s.sawStatus(harness.Lock, http.StatusLocked))
	s.kill(s.terraformPID("plan"))
	run.Wait().ExpectExit(1)
	s.expectHolder(<-taken)
}

// traceResolution is how finely two locks of one user on one host can be told apart.
const traceResolution = time.Millisecond
