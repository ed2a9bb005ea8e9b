//go:build linux && real

package ci

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

type service struct {
	name, file string
	start      func(*testing.T, *harness.Project, event) *run
}

var github, gitlab = service{"github", workflowFile, startGitHub}, service{"gitlab", gitlabFile, startGitLab}

func eachService(t *testing.T, test func(*testing.T, service)) {
	t.Parallel()
	for _, s := range []service{github, gitlab} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// commit writes the app and its pipeline. As real apps do, the app writes its own checkout's path into the stacks.
func (s service) commit(p *harness.Project, stacks ...harness.Stack) {
	p.Config["app"] = `mkdir -p "$CDKTF_OUTDIR" && cp -R app/. "$CDKTF_OUTDIR" && find "$CDKTF_OUTDIR" -name cdk.tf.json -exec sed -i "s|@CHECKOUT@|$PWD|" {} +`
	p.Write(stacks...)
	p.WriteFile(s.file, p.Run("ci", s.name).ExpectExit(0).Stdout)
}

// afterCancel is the results of the jobs that follow a cancel. GitLab starts none.
func (s service) afterCancel() string {
	if s.name == gitlab.name {
		return ""
	}
	return " report=success"
}

const allGreen = "synth=success deploy-network=success deploy-cluster=success deploy-storage=success deploy-web=success report=success"

func TestGreenPipeline(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		const canary = "canary-5f1d9c"
		p, backend := newProject(t, harness.Block{"flags": harness.Block{"deploy": []string{"--changed"}}})
		cluster, storage, stacks := p.Slow("cluster"), p.Slow("storage"), diamond()
		p.WriteFile("script.sh", "true")
		stacks[0].Main, stacks[0].Secrets = harness.Provisioner("sh '@CHECKOUT@/script.sh'"), harness.Block{"password": canary}
		stacks[1].Main, stacks[2].Main = cluster.Resource(), storage.Resource()
		s.commit(p, stacks...)

		r := s.start(t, p, push)
		r.await("two jobs to run at once", func() bool { return cluster.Starts() > 0 && storage.Starts() > 0 })
		cluster.Release()
		storage.Release()
		expectStatuses(t, r.expect(allGreen).report(), "network=applied cluster=applied storage=applied web=applied")
		backend.ExpectUnlocked()
		if id := backend.State("cluster").ID("main"); id == "" || !strings.Contains(string(backend.Raw("web")), id) {
			t.Errorf("web does not hold cluster's id %q", id)
		}
		if files := p.FilesHolding(r.dir, canary); len(files) > 0 || r.artifact("rescued", ".age") != "" {
			t.Errorf("a secret is in %v, or something was rescued", files)
		}
		if s.name == github.name && !strings.Contains(p.ReadFile(r.artifact("summary-of-report")), "storage") {
			t.Error("the summary lacks a stack")
		}

		expectStatuses(t, s.start(t, p, push).expect(allGreen).report(), "network=skipped cluster=skipped storage=skipped web=skipped")
	})
}

func TestFailingStackSparesItsSibling(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, nil)
		cluster, storage, stacks := p.Slow("cluster"), p.Slow("storage").Break(), diamond()
		stacks[1].Main, stacks[2].Main = cluster.Resource(), storage.Resource()
		s.commit(p, stacks...)

		r := s.start(t, p, push)
		r.await("the sibling to be in mid-apply", func() bool { return cluster.Starts() > 0 })
		storage.Release()
		r.await("the failure", func() bool { return r.result("deploy-storage") != "" })
		cluster.Release()
		r.expect("synth=success deploy-network=success deploy-cluster=success deploy-storage=failure report=success")
		expectStatuses(t, r.report(), "network=applied cluster=applied storage=failed web=blocked")
		backend.ExpectUnlocked()

		storage.Heal()
		expectStatuses(t, s.start(t, p, push).expect(allGreen).report(), "network=unchanged cluster=unchanged storage=applied web=applied")
	})
}

// twoSteps is a stack whose resource "main" is complete by the time that the step starts.
func twoSteps(name string, second *harness.Step) harness.Stack {
	last := harness.Merge(second.Resource(), harness.Block{"depends_on": []string{"terraform_data.main"}})
	return harness.Stack{Name: name, Resources: map[string]harness.Block{"last": last}}
}

func TestCancelSavesAndUnlocks(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, nil)
		slow := p.Slow("slow")
		s.commit(p, twoSteps("db", slow), harness.Stack{Name: "web", Reads: []string{"db"}})

		r := s.start(t, p, push)
		r.await("the apply", func() bool { return slow.Starts() > 0 })
		close(r.cancel)
		r.expect("synth=success deploy-db=cancelled" + s.afterCancel())
		backend.ExpectUnlocked()
		id := backend.State("db").ID("main")

		slow.Release()
		s.start(t, p, push).expect("synth=success deploy-db=success deploy-web=success report=success")
		if id == "" || id != backend.State("db").ID("main") {
			t.Errorf("the resource from before the cancel (%q) was not kept", id)
		}
	})
}

func TestCancelThatEndsInAKillIsRecovered(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	slow := p.Slow("slow")
	github.commit(p, twoSteps("db", slow))

	r := github.start(t, p, push)
	r.await("the apply", func() bool { return slow.Starts() > 0 })
	_, answer := backend.Hold(harness.Write, "db")
	close(r.cancel)
	r.await("the kill", func() bool { return strings.Contains(r.log("deploy-db"), "killed\n") })
	answer()
	r.expect("synth=success deploy-db=cancelled report=success")
	backend.ExpectUnlocked()
	if !strings.Contains(r.log("deploy-db"), "released lock") {
		t.Error("the recover step released no lock")
	}
	expectStatuses(t, r.report(), "db=cancelled")
}

func TestStateThatCannotBeSavedOutlivesTheRunner(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, nil)
		create := p.Step("create")
		p.Env["CDKTF_SAVE_TIMEOUT"] = "1s"
		s.commit(p, harness.Stack{Name: "db", Main: create.Resource()})
		const failed = "synth=success deploy-db=failure report=success"

		backend.Reject(harness.Write, "db", http.StatusForbidden)
		rescued := s.start(t, p, push).expect(failed).artifact("rescued", "deploy-db", ".age")
		backend.Heal()
		if log := s.start(t, p, push).expect(failed).log("deploy-db"); !strings.Contains(log, "recover --from") {
			t.Errorf("the next run was not told what to do")
		}

		laptop := p.Checkout()
		laptop.Run("recover", "--from", rescued, "--auto-approve").ExpectExit(0)
		laptop.Run("recover", "--from", rescued, "--auto-approve").ExpectExit(0)
		expectStatuses(t, s.start(t, p, push).expect("synth=success deploy-db=success report=success").report(), "db=unchanged")
		if create.Starts() != 1 {
			t.Errorf("the resource was created %d times", create.Starts())
		}
		backend.ExpectUnlocked()
	})
}

func TestRemovedStackIsPruned(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, harness.Block{"prune": true})
		network, old := harness.Stack{Name: "network"}, harness.Stack{Name: "old", Reads: []string{"network"}}
		p.Env["GITHUB_SHA"], p.Env["CI_COMMIT_SHA"] = "c0ffee", "c0ffee"
		p.PrependPath(p.Scratch("bin"))
		branchIsAt := func(commit string) {
			p.WriteFile(p.Scratch("bin/gh"), "#!/bin/sh\necho "+commit)
			p.WriteFile(p.Scratch("bin/git"), "#!/bin/sh\necho "+commit+" refs/heads/main")
		}
		branchIsAt("c0ffee")
		s.commit(p, network, old)
		s.start(t, p, push).expect("synth=success deploy-network=success deploy-old=success prune=success report=success")

		p.Write(network)
		if log := s.start(t, p, push).expect("synth=failure report=failure").log("synth"); !strings.Contains(log, "no longer matches") {
			t.Error("the stale pipeline was not told why")
		}

		s.commit(p, network)
		const pruning = "synth=success deploy-network=success prune=success report=success"
		branchIsAt("decade")
		if s.start(t, p, push).expect(pruning); backend.State("old").Created() == nil {
			t.Fatal("the run of an outdated commit pruned")
		}

		branchIsAt("c0ffee")
		report := s.start(t, p, push).expect(pruning).report()
		if report.Stacks["old"].Status != "destroyed" || len(report.Orphans) > 0 || backend.State("old").Created() != nil || backend.State("network").Created() == nil {
			t.Errorf("got %+v", report)
		}
		backend.ExpectUnlocked()
	})
}

func TestRemovedStackIsOnlyNamedWithoutPrune(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, nil)
	github.commit(p, harness.Stack{Name: "network"}, harness.Stack{Name: "old"})
	p.Deploy().ExpectExit(0)
	github.commit(p, harness.Stack{Name: "network"})
	report := github.start(t, p, push).expect("synth=success deploy-network=success report=success").report()
	if !slices.Equal(report.Orphans, []string{"old"}) || backend.State("old").Created() == nil {
		t.Errorf("got %+v", report)
	}
}

func TestConsumerLetsGoBeforeItsProducerDeletes(t *testing.T) {
	t.Parallel()
	p, _ := newProject(t, nil)
	deleted, moved := p.Step("deleted"), p.Step("moved")
	github.commit(p,
		harness.Stack{Name: "db", Resources: map[string]harness.Block{"old": deleted.OnDestroy()}},
		harness.Stack{Name: "web", Main: harness.Block{"input": harness.Ref("db", "terraform_data.old.id")}},
	)
	p.Deploy().ExpectExit(0)
	github.commit(p,
		harness.Stack{Name: "db", Resources: map[string]harness.Block{"old": harness.Merge(deleted.OnDestroy(), harness.Block{"count": 0})}},
		harness.Stack{Name: "web", Resources: map[string]harness.Block{"new": moved.Resource()}},
	)
	r := github.start(t, p, push).expect("synth=success deploy-db=success deploy-web=success report=success")
	expectStatuses(t, r.report(), "db=applied web=applied")
	p.ExpectOrder("end moved", "start deleted")
}

func TestWhatARemovedStackUsesIsDeletedByTheRunAfterItsPrune(t *testing.T) {
	t.Parallel()
	p, backend := newProject(t, harness.Block{"prune": true})
	p.Env["GITHUB_SHA"] = "c0ffee"
	p.PrependPath(p.Scratch("bin"))
	p.WriteFile(p.Scratch("bin/gh"), "#!/bin/sh\necho c0ffee")
	github.commit(p,
		harness.Stack{Name: "account"},
		harness.Stack{Name: "network", Resources: map[string]harness.Block{"subnet": {"input": harness.Ref("account", "terraform_data.main.id")}}},
		harness.Stack{Name: "cluster", Resources: map[string]harness.Block{"pool": {"input": harness.Ref("network", "terraform_data.subnet.id")}}},
		harness.Stack{Name: "web", Main: harness.Block{"input": harness.Ref("cluster", "terraform_data.pool.id")}},
	)
	p.Deploy().ExpectExit(0)
	github.commit(p, harness.Stack{Name: "network"}, harness.Stack{Name: "cluster"})
	for _, want := range []string{"main; main subnet; main pool; ", "; main; main; "} {
		github.start(t, p, push).expect("synth=success deploy-cluster=success deploy-network=success prune=success report=success")
		var left []string
		for _, name := range []string{"account", "network", "cluster", "web"} {
			left = append(left, strings.Join(backend.State(name).Created(), " "))
		}
		if got := strings.Join(left, "; "); got != want {
			t.Fatalf("the states hold %q, want %q", got, want)
		}
	}
}

func TestBatchesDeployAwkwardNamesInOrder(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, _ := newProject(t, harness.Block{"maxJobs": 2})
		s.commit(p, harness.Stack{Name: "-rf"}, harness.Stack{Name: "!Web"}, harness.Stack{Name: "$(false)*", After: []string{"-rf"}},
			harness.Stack{Name: "1.web", Reads: []string{"-rf"}, After: []string{"$(false)*"}})
		r := s.start(t, p, push).expect("synth=success batch-1=success batch-2=success report=success")
		expectStatuses(t, r.report(), "-rf=applied !Web=applied $(false)*=applied 1.web=applied")
	})
}

func TestPullRequestGetsThePlanAndChangesNothing(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, nil)
		comment := p.Scratch("comment")
		p.WriteFile(p.Scratch("bin/gh"), "#!/bin/sh\ntest \"$1 $2 $3 $6\" = 'pr comment 12 --body-file' && cp \"$7\" "+harness.Quote(comment))
		p.PrependPath(p.Scratch("bin"))
		api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/projects/3/merge_requests/12/notes" && r.Header.Get("Private-Token") == "token" {
				p.WriteFile(comment, r.PostFormValue("body"))
			}
		}))
		defer api.Close()
		p.Env["CI_API_V4_URL"] = api.URL
		s.commit(p, diamond()...)

		s.start(t, p, pullRequest).expect(map[string]string{"github": "plan=success", "gitlab": "plan=success post-plan=success"}[s.name])
		for _, stack := range diamond() {
			if !strings.Contains(p.ReadFile(comment), stack.Name) {
				t.Errorf("the comment lacks %s", stack.Name)
			}
		}
		if writes := backend.Requests(harness.Write, ""); len(writes) > 0 {
			t.Errorf("the plan wrote %v", writes)
		}
	})
}

func TestScheduleLooksForDrift(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		p, backend := newProject(t, harness.Block{"drift": "17 5 * * *"})
		s.commit(p, harness.Stack{Name: "db"})
		p.Deploy().ExpectExit(0)
		s.start(t, p, schedule).expect("drift=success")
		backend.Reject(harness.Read, "db", http.StatusForbidden)
		s.start(t, p, schedule).expect("drift=failure")
	})
}
