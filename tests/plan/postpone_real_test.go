//go:build unix && real

package plan

import (
	"net/http"
	"sync"
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/tests/internal/harness"
)

// watched is a resource that shows in the trace when it is deleted. With a count of 0, it still does.
func watched(p *harness.Project, name string, count int) block {
	return harness.Merge(p.Step(name).OnDestroy(), block{"count": count})
}

func user(p *harness.Project, name, producer, resource string) stack {
	return stack{Name: name, Main: harness.Merge(p.Step(name).OnDestroy(), block{"input": harness.Ref(producer, resource)})}
}

func expectConverged(p *harness.Project) { p.Run("plan", "--detailed-exitcode").ExpectExit(0) }

func TestWhatBlueUsesOutlivesIt(t *testing.T) {
	harness.EachEngine(t, func(t *testing.T, p *harness.Project) {
		p.Write(
			stack{Name: "base", Resources: map[string]block{
				"blue": watched(p, "pool", 1), "rule": {"input": "${terraform_data.blue[0].id}"}, "unrelated": {},
			}},
			user(p, "blue", "base", "terraform_data.blue[0].id"),
		)
		p.Deploy().ExpectExit(0)

		// No resource leads to the variable's output, so Terraform leaves it out of a targeted apply.
		green := p.Flaky("green")
		p.Write(
			stack{
				Name: "base", Resources: map[string]block{"blue": watched(p, "pool", 0), "green": {}},
				Variables: map[string]block{"zones": {"type": "set(string)", "default": []string{"a", "b"}}},
			},
			stack{Name: "green", Main: harness.Merge(green.Resource(), block{
				"input": []string{harness.Ref("base", "terraform_data.green.id"), harness.Ref("base", "var.zones")},
			})},
		)
		for _, base := range []string{"applied", "unchanged"} {
			p.Deploy("*", "--prune", "--verify", "--changed").ExpectExit(1).ExpectStatuses("base="+base+" blue=blocked green=failed").
				ExpectOutput("blue still uses terraform_data.blue[0]", "left for a later deploy").ExpectNoOutput("-target")
			expectEqual(t, "base while green fails", created(p.State("base")), "blue green main rule")
		}

		green.Heal()
		p.Run("plan", "--prune", "--out", "saved").ExpectExit(0).ExpectOutput("these deletions come last")
		p.Run("deploy", "--plan", "saved", "--verify").ExpectExit(0).ExpectStatuses("base=applied blue=destroyed green=applied").
			ExpectNoOutput("left for a later deploy", "-target")
		p.ExpectOrder("end green", "end blue", "start pool")
		expectEqual(t, "base", created(p.State("base")), "green main")
		expectConverged(p)
	})
}

func TestAChainIsDeletedFromItsFarEnd(t *testing.T) {
	p := newProject(t)
	app := func(count int) []stack {
		pool := watched(p, "pool", count)
		if count > 0 {
			pool["input"] = harness.Ref("network", "terraform_data.subnet[0].id")
		}
		return []stack{
			{Name: "network", Bare: true, Resources: map[string]block{"subnet": watched(p, "subnet", count)}},
			{Name: "cluster", Resources: map[string]block{"pool": pool}},
		}
	}
	p.Write(append(app(1), user(p, "web", "cluster", "terraform_data.pool[0].id"))...)
	p.Deploy().ExpectExit(0)
	p.Write(app(0)...)
	answer(ask(p, "deploy", "*", "--prune"), "yes").ExpectExit(0).ExpectStatuses("cluster=applied network=applied web=destroyed")
	p.ExpectOrder("end web", "start pool", "end pool", "start subnet")
	expectConverged(p)
}

func TestAnOrphanOutlivesThePostponedResourceOnIt(t *testing.T) {
	t.Parallel()
	for name, cluster := range map[string]stack{"read": {Reads: []string{"network"}}, "order only": {After: []string{"network"}}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			cluster.Name, cluster.Resources = "cluster", map[string]block{"pool": watched(p, "pool", 1)}
			p.Write(stack{Name: "network", Main: p.Step("network").OnDestroy()}, cluster, user(p, "web", "cluster", "terraform_data.pool[0].id"))
			p.Deploy().ExpectExit(0)
			p.Write(stack{Name: "cluster", Resources: map[string]block{"pool": watched(p, "pool", 0)}})
			p.Deploy("*", "--prune").ExpectExit(0).ExpectStatuses("cluster=applied network=destroyed web=destroyed")
			p.ExpectOrder("end web", "start pool", "end pool", "start network")
		})
	}
}

func TestADeletionInAModuleWaitsUntilTheConsumerIsReady(t *testing.T) {
	p := newProject(t)
	p.WriteFile("modules/m/main.tf", `resource "terraform_data" "pool" {}
output "id" { value = terraform_data.pool.id }`)
	a := func(count int) stack {
		return stack{Name: "a", Extra: block{"module": block{"m": block{"source": "../../../modules/m", "count": count}}}}
	}
	reading := func(module string) stack {
		return stack{Name: "b", Main: block{"input": harness.Ref("a", module+".id")}}
	}
	p.Write(a(2), reading("module.m[1]"))
	p.Deploy().ExpectExit(0)

	b := reading("module.m[0]")
	b.Settings = block{"ready": []block{{"command": block{"run": []string{"./ready"}}}}}
	p.Write(a(1), b)
	for range 2 {
		expectReason(p.Deploy().ExpectExit(1), "b", "ready gate")
		expectEqual(t, "a while b is not ready", created(p.State("a")), "main pool pool")
	}
	p.WriteFile("ready", "#!/bin/sh\n")
	p.Deploy("--resume").ExpectExit(0).ExpectStatuses("a=applied b=unchanged")
	expectEqual(t, "a", created(p.State("a")), "main pool")
	expectConverged(p)
}

func TestARenamedObjectIsReplacedAsEver(t *testing.T) {
	p := newProject(t)
	app := func(name string, main block) {
		p.Write(
			stack{Name: "a", Bare: true, Resources: map[string]block{name: {}}},
			stack{Name: "b", Main: harness.Merge(main, block{"triggers_replace": harness.Ref("a", "terraform_data."+name+".id")})},
		)
	}
	app("old", nil)
	p.Deploy().ExpectExit(0)
	app("new", harness.Bad())
	p.Deploy().ExpectExit(1).ExpectStatuses("a=applied b=failed").ExpectOutput("terraform_data.old gives way", "before b has moved")
	expectEqual(t, "a", created(p.State("a")), "new")
}

func TestTheSecondTurnOnlyDeletes(t *testing.T) {
	p := newProject(t)
	restless := p.Step("restless")
	app := func(colour string) {
		p.Write(stack{
			Name: "a", Main: harness.Merge(restless.Resource(), block{"triggers_replace": "${uuid()}"}),
			Resources: map[string]block{colour: {}, "spare": {"count": 0}},
			// Terraform sets this output only if the resource with no instance is a target too.
			Outputs: block{"pool": "${try(terraform_data.spare[0].id, terraform_data." + colour + ".id)}"},
		}, user(p, colour, "a", "terraform_data."+colour+".id"))
	}
	app("blue")
	p.Deploy().ExpectExit(0)
	app("green")
	p.Deploy("*", "--prune").ExpectExit(0).ExpectStatuses("a=applied blue=destroyed green=applied")
	expectEqual(t, "creations, in two deploys, of what changes with every plan", restless.Starts(), 2)
	expectEqual(t, "a's outputs", len(p.State("a").Outputs), 2)
}

// writeFileApp has the stack of that colour use live.txt, which a resource of that type and colour writes.
func writeFileApp(p *harness.Project, kind, colour string, settings block) {
	consumer := user(p, colour, "a", kind+"."+colour+".id")
	consumer.Settings = settings
	file := block{"filename": p.Path("live.txt"), "content": "same"}
	p.Write(stack{Name: "a", Extra: block{"resource": block{kind: block{colour: file}}}}, consumer)
}

func TestAnObjectThatWasTakenOverIsNotDeleted(t *testing.T) {
	t.Parallel()
	for going, staying := range map[string]string{"blue": "green", "green": "blue"} {
		t.Run("towards "+staying, func(t *testing.T) {
			p := newProject(t)
			writeFileApp(p, "local_file", "blue", nil)
			p.Deploy().ExpectExit(0)
			writeFileApp(p, "local_file", "green", block{"jobs": []block{{"on": "pre-deploy", "run": []string{"false"}}}})
			p.Deploy("*", "--prune").ExpectExit(1)
			writeFileApp(p, "local_file", staying, nil)
			for range 2 {
				expectReason(p.Deploy("*", "--prune").ExpectExit(1), "a", "local_file."+going+" and local_file."+staying+" are one object")
			}
			p.Run("forget", "a", "local_file."+going, "--auto-approve").ExpectExit(0)
			p.Deploy().ExpectExit(0)
			expectEqual(t, "the file", p.ReadFile("live.txt"), "same")
			expectConverged(p)
		})
	}
}

func TestAnObjectThatWentWithAPostponedOneIsNamedEvenAfterAFailedUpload(t *testing.T) {
	p := newProject(t)
	backend := p.UseHTTPBackend()
	writeFileApp(p, "local_file", "blue", nil)
	p.Deploy().ExpectExit(0)
	writeFileApp(p, "local_sensitive_file", "green", nil)
	failUpload := sync.OnceFunc(func() { backend.RejectTimes(harness.Write, "a", http.StatusForbidden, 1) })
	backend.After(func(request harness.Request) {
		if request.Method == harness.Write && request.Stack == "blue" {
			failUpload()
		}
	})
	expectReason(p.Deploy("*", "--prune").ExpectExit(1), "a", "after the deletion of local_file.blue, local_sensitive_file.green is gone too")
	p.Deploy().ExpectExit(0)
	expectEqual(t, "the file", p.ReadFile("live.txt"), "same")
}

func TestOrdinaryRemovalsAreNotRefused(t *testing.T) {
	t.Parallel()
	keyed := func(key string) block { return block{"for_each": block{key: 1}, "input": "${" + mainID + "}"} }
	shuffle := func(name string) block {
		return block{"resource": block{"random_shuffle": block{name: block{"input": []string{"x"}}}}}
	}
	for name, removal := range map[string]struct {
		before, after stack
		used, args    string
	}{
		"a count of zero is added": {
			before: stack{Resources: map[string]block{"pool": {}}}, after: stack{Resources: map[string]block{"pool": {"count": 0}}}, used: "terraform_data.pool.id",
		},
		"without a refresh": {before: stack{Resources: map[string]block{"pool": {}}}, used: "terraform_data.pool.id", args: "-refresh=false"},
		"all ids are alike": {before: stack{Extra: shuffle("blue")}, after: stack{Extra: shuffle("green")}, used: "random_shuffle.blue.result"},
		"it rests on what never converges": {
			before: stack{Main: block{"input": "${timestamp()}"}, Resources: map[string]block{"pool": keyed("blue")}},
			after:  stack{Main: block{"input": "${timestamp()}"}, Resources: map[string]block{"pool": keyed("green")}},
			used:   `terraform_data.pool["blue"].id`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.Env["TF_CLI_ARGS_plan"], removal.before.Name, removal.after.Name = removal.args, "a", "a"
			p.Write(removal.before, user(p, "b", "a", removal.used))
			p.Deploy().ExpectExit(0)
			p.Write(removal.after)
			result := p.Deploy("*", "--prune").ExpectExit(0).ExpectStatuses("a=applied b=destroyed").ExpectOutput("postponed the deletion")
			expectEqual(t, "a's deletions", result.Report().Stacks["a"].Destroy, 1)
		})
	}
}

func TestChangedKnowsWhatADividedPlanRead(t *testing.T) {
	p := newProject(t)
	app := func(version string, resources map[string]block) []stack {
		return []stack{{Name: "u", Main: block{"input": version}}, {Name: "a", Resources: resources, Outputs: block{"passed": harness.Ref("u", mainInput)}}}
	}
	p.Write(append(app("1", map[string]block{"pool": {}}), user(p, "blue", "a", "terraform_data.pool.id"))...)
	p.Deploy().ExpectExit(0)
	p.Write(app("2", nil)...)
	p.Deploy("*", "--prune").ExpectExit(0)
	p.Deploy("--changed").ExpectExit(0).ExpectStatuses("a=skipped u=skipped")
	p.Write(app("1", nil)...)
	p.Deploy("--changed").ExpectExit(0).ExpectStatuses("a=applied u=applied")
}

func TestADeletionThatCannotWaitIsRefused(t *testing.T) {
	t.Parallel()
	for reason, resources := range map[string]func(count int) (main, pool block){
		"Terraform cannot plan the other changes without deleting terraform_data.pool[0]": func(count int) (main, pool block) {
			return block{"input": "${terraform_data.pool[*].id}"}, block{"count": count}
		},
		"terraform_data.pool[0] rests on terraform_data.main, which is replaced": func(count int) (main, pool block) {
			return block{"triggers_replace": count}, block{"count": count, "input": "${" + mainID + "}"}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			p := newProject(t)
			a := func(count int) stack {
				main, pool := resources(count)
				return stack{Name: "a", Main: main, Resources: map[string]block{"pool": pool}}
			}
			p.Write(a(1), user(p, "b", "a", "terraform_data.pool[0].id"))
			p.Deploy().ExpectExit(0)
			before := p.ReadFile("terraform.a.tfstate")
			p.Write(a(0))
			p.Run("plan", "--prune").ExpectExit(0).ExpectOutput("a deploy would fail here")
			expectReason(p.Deploy("*", "--prune").ExpectExit(1).ExpectStatuses("a=failed b=blocked"), "a", reason)
			expectEqual(t, "a's state", p.ReadFile("terraform.a.tfstate"), before)
			p.Run("prune", "--auto-approve").ExpectExit(0)
			p.Deploy().ExpectExit(0)
		})
	}
}
