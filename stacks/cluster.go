package stacks

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/fn"
)

// Cluster is what other stacks may know about the cluster stack.
type Cluster struct {
	Endpoint constructs.Ref[string]
}

// NewCluster adds a cluster in the network.
func NewCluster(app *constructs.App, env Environment, network Network) Cluster {
	s := app.Stack(env.Name + "-cluster")
	// Using the network's value adds its output there, a remote state here, and the order between the two.
	endpoint := standIn(s, "api", constructs.Format("https://%s:6443", fn.CIDRHost(network.CIDR, 2)))
	newNodePool(s, "workers", network.Subnets)

	s.Output("endpoint", endpoint)
	return Cluster{Endpoint: endpoint}
}

// newNodePool is a reusable construct: a node in each subnet.
func newNodePool(scope constructs.Scope, id string, subnets constructs.Ref[map[string]string]) {
	pool := scope.Group(id)
	subnet := constructs.EachOfMap(subnets)
	nodes := pool.Resource("terraform_data", "nodes", constructs.Args{"input": fn.CIDRHost(subnet.Value, 10)})
	nodes.ForEach(subnet)
	pool.Output("addresses", constructs.Attr[[]string](nodes, "[*].output"))
}
