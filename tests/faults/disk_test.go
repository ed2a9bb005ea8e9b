//go:build linux && real

package faults_test

import (
	"net/http"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestFullDisk(t *testing.T) {
	t.Parallel()
	for _, engine := range []harness.Engine{harness.OnPath, harness.Terraform115, harness.OpenTofu} {
		play(t, engine, diskFillsAndTheUploadFails)
	}
}

// The project is copied to a small file system of its own, which a provisioner fills.
func diskFillsAndTheUploadFails(s *scene) {
	a := chain("a", s.slow.Release())
	a.Main = harness.Provisioner("cat /dev/zero > filler 2> /dev/null; true")
	s.Write(a)
	s.backend.RejectTimes(harness.Write, "a", http.StatusServiceUnavailable, 1)
	const script = `
		mkdir "$1" && mount -t tmpfs -o size=16m tmpfs "$1" && cp -R . "$1" && cd "$1" || exit 9
		"$0" deploy a --auto-approve && exit 8
		rm cdktf.out/stacks/a/filler
		"$0" recover --auto-approve`
	s.Exec("unshare", "--map-root-user", "--mount", "sh", "-c", script, harness.Binary(s.t), s.Scratch("small")).
		ExpectExit(0).ExpectOutput("free some disk space", "the backend now holds the state")
	s.expectRecorded("a", "main", "slow")
	s.backend.ExpectUnlocked()
}
