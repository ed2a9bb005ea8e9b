package stacks

import (
	"testing"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/constructstest"
)

func TestStacksDependOnWhatTheyUse(t *testing.T) {
	app := constructstest.Synth(t, Define)
	for _, env := range []string{"dev", "prod"} {
		app.Stack(env + "-network").HasDependencies()
		app.Stack(env + "-storage").HasDependencies()
		app.Stack(env + "-cluster").HasDependencies(env + "-network")
		app.Stack(env+"-service").HasDependencies(env+"-cluster", env+"-storage")
	}
	app.Stack("prod-service").HasResource("terraform_data", map[string]any{"input": map[string]any{"replicas": 3}})
}

func TestNodePoolHasANodeInEachSubnet(t *testing.T) {
	subnets := map[string]string{"a": "10.0.0.0/24"}
	s := constructstest.SynthStack(t, func(s *constructs.Stack) { newNodePool(s, "pool", constructs.Lit(subnets)) })
	s.HasResource("terraform_data", map[string]any{"for_each": subnets, "input": "${cidrhost(each.value, 10)}"})
	s.Validate()
}
