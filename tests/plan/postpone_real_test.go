//go:build unix && real

package plan

import (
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
			stack{Name: "base", Resources: map[string]block{"blue": watched(p, "pool", 1), "rule": {}}},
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
			p.Deploy("*", "--prune", "--verify", "--changed").ExpectExit(1).ExpectStatuses("base=" + base + " blue=blocked green=failed").
				ExpectOutput("blue still uses terraform_data.blue[0]")
			expectEqual(t, "base while green fails", created(p.State("base")), "blue green main rule")
		}

		green.Heal()
		p.Run("plan", "--prune", "--out", "saved").ExpectExit(0)
		p.Run("deploy", "--plan", "saved", "--verify").ExpectExit(0).ExpectStatuses("base=applied blue=destroyed green=applied")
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

func TestAConsumerMovesToANewResourceBeforeTheOldOneGoes(t *testing.T) {
	p := newProject(t)
	module := func(name string) stack {
		p.WriteFile("modules/pool/main.tf", `
resource "terraform_data" "`+name+`" {}
output "`+name+`" { value = terraform_data.`+name+`.id }`)
		return stack{Name: "a", Extra: block{"module": block{"pool": block{"source": "../../../modules/pool"}}}}
	}
	p.Write(module("old"), stack{Name: "b", Main: block{"input": harness.Ref("a", "module.pool.old")}})
	p.Deploy().ExpectExit(0)

	move := p.Flaky("move")
	p.Write(module("new"), stack{Name: "b", Main: harness.Merge(move.Resource(), block{"triggers_replace": harness.Ref("a", "module.pool.new")})})
	p.Deploy().ExpectExit(1).ExpectStatuses("a=applied b=failed")
	expectEqual(t, "a while b has not moved", created(p.State("a")), "main new old")
	move.Heal()
	p.Deploy("--resume").ExpectExit(0).ExpectStatuses("a=applied b=applied")
	expectEqual(t, "a", created(p.State("a")), "main new")
	expectConverged(p)
}

func TestARenamedObjectNeverExistsTwice(t *testing.T) {
	p := newProject(t)
	app := func(name string, main block) {
		p.Write(
			stack{Name: "a", Bare: true, Resources: map[string]block{name: {"input": "a unique name"}}},
			stack{Name: "b", Main: harness.Merge(main, block{"triggers_replace": harness.Ref("a", "terraform_data."+name+".id")})},
		)
	}
	app("old", nil)
	p.Deploy().ExpectExit(0)
	app("new", harness.Bad())
	p.Deploy().ExpectExit(1).ExpectStatuses("a=applied b=failed")
	expectEqual(t, "a", created(p.State("a")), "new")
}

func TestAnObjectThatWasTakenOverIsNotDeleted(t *testing.T) {
	p := newProject(t)
	p.Write(stack{Name: "a", Resources: map[string]block{"old": {}}}, stack{Name: "b", Main: block{"input": harness.Ref("a", "terraform_data.old.id")}})
	p.Deploy().ExpectExit(0)
	p.Write(
		stack{Name: "a", Resources: map[string]block{"new": {}}, Extra: block{"import": []block{{"to": "terraform_data.new", "id": p.State("a").ID("old")}}}},
		stack{Name: "b", Main: block{"input": harness.Ref("a", "terraform_data.new.id")}},
	)
	expectReason(p.Deploy().ExpectExit(1), "a", "terraform_data.old and terraform_data.new are one object")
	p.Run("forget", "a", "terraform_data.old", "--auto-approve").ExpectExit(0)
	p.Deploy().ExpectExit(0)
	expectConverged(p)
}

func TestADeletionThatCannotWaitIsRefused(t *testing.T) {
	p := newProject(t)
	a := func(count int) stack {
		return stack{Name: "a", Main: block{"input": "${terraform_data.pool[*].id}"}, Resources: map[string]block{"pool": {"count": count}}}
	}
	p.Write(a(1), user(p, "b", "a", "terraform_data.pool[0].id"))
	p.Deploy().ExpectExit(0)
	p.Write(a(0))
	result := p.Deploy("*", "--prune").ExpectExit(1).ExpectStatuses("a=failed b=blocked")
	expectReason(result, "a", "b still uses terraform_data.pool[0], and its deletion cannot wait")
	expectEqual(t, "a", created(p.State("a")), "main pool")
	p.Run("prune", "--auto-approve").ExpectExit(0)
	p.Deploy().ExpectExit(0)
}
