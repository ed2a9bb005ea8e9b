//go:build unix

package faults_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

var uploadScenarios = []scenario{uploadFailsForAWhile, firstUploadInAFullOutage, somebodyWroteMeanwhile, uploadFailsAfterOurOwnSave}

func TestUploads(t *testing.T) {
	t.Parallel()
	play(t, harness.OnPath, uploadScenarios...)
	play(t, harness.OnPath, uploadFailsAfterOurDeath, writeBetweenCheckAndPush, keepRescued, keepRescuedIsKilled,
		rescuedFileIsTorn, erroredStateOfAnotherTool, tokenInABackendOption)
}

func uploadFailsForAWhile(s *scene) {
	s.slow.Release()
	s.backend.RejectTimes(harness.Write, "a", http.StatusServiceUnavailable, 2)
	s.Deploy().ExpectExit(0).ExpectStatuses("a=applied child=applied")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main", "slow")
	for _, write := range s.backend.Requests(harness.Write, "a") {
		if write.Lock.ID == "" {
			s.t.Fatal("the state was pushed without the lock")
		}
	}
	if s.slow.Starts() != 1 || s.Exists("cdktf.out/stacks/a/errored.tfstate") {
		s.t.Fatal("the resources were created again, or errored.tfstate was left in the output folder")
	}
}

// failUpload ends a deploy with its state rescued and not pushed, and returns the rescued file.
func (s *scene) failUpload(methods ...string) string {
	run := s.midApply("--save-timeout", "0s")
	for _, method := range methods {
		s.backend.Reject(method, "a", http.StatusServiceUnavailable)
	}
	s.slow.Release()
	run.Wait().ExpectExit(1).ExpectOutput("--keep-rescued a")
	s.backend.Heal()
	return s.rescuedFile()
}

func (s *scene) rescuedFile() string {
	files := s.glob(".orchestrator/pending/*/errored.tfstate")
	if len(files) != 1 || s.Exists("cdktf.out/stacks/a/errored.tfstate") {
		s.t.Fatalf("want errored.tfstate moved to one pending folder, got %v", files)
	}
	if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
		s.t.Fatalf("the rescued file is not private: %v, %v", info, err)
	}
	return files[0]
}

// Such a file may have no lineage, and Terraform would push it over anything.
func firstUploadInAFullOutage(s *scene) {
	s.failUpload(harness.Read, harness.Write, harness.Unlock)
	theirs := []byte(`{"version":4,"terraform_version":"1.11.0","serial":1,"lineage":"theirs","outputs":{"x":{"value":1,"type":"number"}},"resources":[]}`)
	s.backend.SetRaw("a", theirs)
	s.recover().ExpectExit(1).ExpectOutput("another lineage")
	s.expectStored(theirs)

	s.backend.SetRaw("a", nil)
	s.recover().ExpectExit(0)
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main", "slow")
	s.expectNothingPending()
}

func (s *scene) expectStored(want []byte) {
	s.t.Helper()
	if got := s.backend.Raw("a"); !bytes.Equal(got, want) {
		s.t.Fatalf("the other party's state was overwritten with %s", got)
	}
}

// deployMainOnly leaves a state for the scene's deploy to start from.
func (s *scene) deployMainOnly() {
	s.Write(harness.Stack{Name: "a"})
	s.Deploy().ExpectExit(0)
	s.Write(chain("a", s.slow))
}

// writeAsSomebodyElse adds a resource to the stored state, as the next serial.
func (s *scene) writeAsSomebodyElse() []byte {
	var state struct {
		Version          int               `json:"version"`
		TerraformVersion string            `json:"terraform_version"`
		Serial           int               `json:"serial"`
		Lineage          string            `json:"lineage"`
		Resources        []json.RawMessage `json:"resources"`
	}
	if err := json.Unmarshal(s.backend.Raw("a"), &state); err != nil {
		s.t.Error(err)
	}
	state.Serial++
	state.Resources = append(state.Resources, bytes.ReplaceAll(state.Resources[0], []byte(`"main"`), []byte(`"theirs"`)))
	raw, err := json.Marshal(state)
	if err != nil {
		s.t.Error(err)
	}
	s.backend.SetRaw("a", raw)
	return raw
}

func somebodyWroteMeanwhile(s *scene) {
	s.deployMainOnly()
	rescued := s.ReadFile(s.failUpload(harness.Write))
	theirs := s.writeAsSomebodyElse()
	s.Deploy().ExpectExit(1).ExpectStatuses("a=failed").ExpectOutput("terraform_data.theirs", "--keep-backend a")
	s.recover().ExpectExit(1)
	s.expectStored(theirs)

	s.recover("--keep-backend", "a").ExpectExit(0).ExpectOutput("terraform_data.slow (created; id=")
	s.expectStored(theirs)
	if kept := s.glob(".orchestrator/backups/a/*/*-rescued.tfstate"); len(kept) != 1 || s.ReadFile(kept[0]) != rescued {
		s.t.Fatalf("the rescued state was not kept byte for byte: %v", kept)
	}
}

func keepRescued(s *scene) {
	s.deployMainOnly()
	s.failUpload(harness.Write)
	theirs := s.writeAsSomebodyElse()
	s.recover("--keep-rescued", "a").ExpectExit(0).ExpectOutput("terraform_data.theirs (created; id=")
	s.expectRecorded("a", "main", "slow")
	if kept := s.glob(".orchestrator/backups/a/*/*-replaced.tfstate"); len(kept) != 1 || s.ReadFile(kept[0]) != string(theirs) {
		s.t.Fatalf("the backend's version was not kept: %v", kept)
	}
}

func writeBetweenCheckAndPush(s *scene) {
	s.deployMainOnly()
	s.failUpload(harness.Write)
	written := make(chan []byte, 1)
	s.backend.Before(func(r harness.Request) {
		if r.Method == harness.Lock && r.Lock.Operation == "state-push" && len(written) == 0 {
			written <- s.writeAsSomebodyElse()
		}
	})
	s.recover().ExpectExit(1)
	s.expectStored(<-written)
}

// An interrupt makes Terraform save at once. Only the final save fails.
func uploadFailsAfterOurOwnSave(s *scene) {
	run, release := s.saving("--save-timeout", "0s")
	s.backend.Reject(harness.Write, "a", http.StatusServiceUnavailable)
	release()
	run.Wait().ExpectExit(130)
	s.backend.Heal()
	s.recover().ExpectExit(0)
	s.expectSavedAndUnlocked()
}

func uploadFailsAfterOurDeath(s *scene) {
	run := s.midApply()
	s.backend.Reject(harness.Write, "a", http.StatusServiceUnavailable)
	run.SignalGroup(syscall.SIGKILL)
	run.Wait()
	s.ExpectNoProcesses()
	s.rescuedFile()
	s.Remove("cdktf.out")
	s.backend.Heal()
	s.Run("plan").ExpectExit(1).ExpectOutput("writes no state")
	s.expectRecorded("a")
	s.Remove("cdktf.out")
	s.recover().ExpectExit(0)
	s.expectSavedAndUnlocked()
}

func erroredStateOfAnotherTool(s *scene) {
	s.slow.Release()
	s.Synth()
	s.backend.Reject(harness.Write, "a", http.StatusServiceUnavailable)
	s.Terraform("a", "init").ExpectExit(0)
	s.Terraform("a", "apply", "-auto-approve").ExpectExit(1)
	s.backend.Heal()
	s.Run("status", "--skip-synth").ExpectOutput("errored.tfstate")
	s.Deploy().ExpectExit(1).ExpectStatuses("a=failed child=blocked").ExpectOutput("another tool")
	s.rescuedFile()
	s.recover().ExpectExit(0)
	s.Deploy().ExpectExit(0)
	if s.slow.Starts() != 1 {
		s.t.Fatal("the resources were created again")
	}
}

func keepRescuedIsKilled(s *scene) {
	s.deployMainOnly()
	s.failUpload(harness.Write)
	s.writeAsSomebodyElse()
	arrived, release := s.backend.Hold(harness.Write, "a")
	run := s.Start("recover", "--auto-approve", "--keep-rescued", "a")
	run.Await("the push", arrived)
	s.KillAll()
	run.Wait()
	release()
	s.recover("--keep-rescued", "a").ExpectExit(0).ExpectOutput("terraform_data.theirs (created; id=")
	s.backend.ExpectUnlocked()
	s.expectRecorded("a", "main", "slow")
}

func rescuedFileIsTorn(s *scene) {
	s.deployMainOnly()
	rescued := s.failUpload(harness.Write)
	s.WriteFile(rescued, s.ReadFile(rescued)[:100])
	s.recover().ExpectExit(0).ExpectOutput("terraform_data.slow (created; id=")
	s.expectRecorded("a", "main")
}

func tokenInABackendOption(s *scene) {
	const canary = "canary-token-4711"
	s.Env["TF_CLI_ARGS_init"] = "-backend-config=address=" + s.backend.URL + "/a?token=" + canary
	s.Write(harness.Stack{Name: "a"})
	s.backend.RejectTimes(harness.Write, "a", http.StatusServiceUnavailable, 1)
	s.Deploy().ExpectExit(0).ExpectOutput("Failed to upload").ExpectNoOutput(canary)
	if files := s.FilesHolding(".orchestrator/runs", canary); len(files) > 0 {
		s.t.Fatalf("the token is in %v", files)
	}
}
