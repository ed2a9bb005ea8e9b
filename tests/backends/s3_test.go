//go:build unix && real

package backends

import (
	"encoding/json"
	"syscall"
	"testing"
	"time"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

func TestS3(t *testing.T) {
	t.Parallel()
	server := startSeaweed(t)
	for name, test := range map[string]func(*trial, *bucket){
		"sibling failure":  func(p *trial, _ *bucket) { p.siblingFailure() },
		"killed terraform": func(p *trial, _ *bucket) { p.killedTerraform() },
		"failed upload":    func(p *trial, b *bucket) { p.failedUpload(b.failNext) },
		"outage":           func(p *trial, b *bucket) { p.outage(b.failNext) },
		"foreign lock":     foreignLock,
		"lock taken over":  lockTakenOver,
		"power loss":       powerLoss,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBucket(t, server)
			test(newTrial(t, harness.New(t), b), b)
		})
	}
	t.Run("killed tofu", func(t *testing.T) {
		t.Parallel()
		p := newTrial(t, harness.New(t), newBucket(t, server))
		p.UseEngine(harness.OpenTofu)
		p.killedTerraform()
	})
}

const foreignLockID = "0f0e0d0c-0b0a-4908-8706-050403020100"

func (b *bucket) setLock(stack string, lock harness.LockInfo) {
	text, err := json.Marshal(lock)
	must(b.t, err)
	b.put(lockKey(stack), string(text))
}

func (b *bucket) lock(stack string) (lock harness.LockInfo) {
	must(b.t, json.Unmarshal(b.get(lockKey(stack)), &lock))
	return lock
}

func foreignLock(p *trial, b *bucket) {
	p.Write(stack{Name: "app"}, stack{Name: "other"})
	b.setLock("app", harness.LockInfo{ID: foreignLockID, Who: "colleague@laptop", Operation: "OperationTypeApply", Version: "1.11.4", Created: time.Now()})
	p.Deploy().ExpectExit(1).ExpectStatuses("app=failed other=applied").ExpectOutput("colleague@laptop", "unlock app --id "+foreignLockID)
	p.Run("recover", "--auto-approve")
	p.Run("unlock", "app", "--id", "another-id", "--auto-approve").ExpectExit(1)
	if b.lock("app").ID != foreignLockID {
		p.t.Fatal("the lock was broken")
	}
	p.Run("unlock", "app", "--id", foreignLockID, "--auto-approve").ExpectExit(0)
	p.expectSaved(p.Deploy().ExpectExit(0), "app", "main")
}

// The same user on the same machine frees our lock and takes another, while our Terraform is still applying.
func lockTakenOver(p *trial, b *bucket) {
	run, slow := p.startApply()
	lock := b.lock("app")
	lock.ID, lock.Created = foreignLockID, time.Now()
	b.setLock("app", lock)
	must(p.t, syscall.Kill(slow.ParentPID(), syscall.SIGKILL))
	run.Wait().ExpectExit(1)
	p.Run("recover", "--auto-approve")
	if b.lock("app").ID != foreignLockID {
		p.t.Fatal("the lock was broken")
	}
}

func powerLoss(p *trial, b *bucket) {
	run, slow := p.startApply()
	p.KillAll()
	run.Wait()
	slow.Release()
	if !b.isLocked("app") {
		p.t.Fatal("the fault left no lock")
	}
	p.Run("status").ExpectOutput("app")
	if result := p.Run("recover", "--auto-approve").ExpectExit(0).ExpectOutput("terraform_data.main", "terraform_data.slow"); b.isLocked("app") {
		result.Fatalf("the lock was left")
	}
	p.expectSaved(p.Deploy().ExpectExit(0), "app", "main slow")
}
