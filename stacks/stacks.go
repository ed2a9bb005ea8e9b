// Package stacks is the example app. Each environment has four stacks:
//
//	network --> cluster --> service
//	            storage ----^
//
// No stack declares an order: passing a reference from one to another is enough.
package stacks

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Environment is what differs between two copies of the stacks.
type Environment struct {
	Name     string
	CIDR     string
	Zones    []string
	Replicas int
}

// Define adds every environment's stacks to app.
func Define(app *constructs.App) {
	for _, env := range []Environment{
		{Name: "dev", CIDR: "10.10.0.0/16", Zones: []string{"a", "b"}, Replicas: 1},
		{Name: "prod", CIDR: "10.20.0.0/16", Zones: []string{"a", "b", "c"}, Replicas: 3},
	} {
		network := NewNetwork(app, env)
		cluster := NewCluster(app, env, network)
		storage := NewStorage(app, env)
		NewService(app, env, cluster, storage)
	}
}

// standIn takes the place of a cloud resource. As with a real one, its result is unknown until it is applied.
func standIn[T any](scope constructs.Scope, id string, value constructs.Ref[T]) constructs.Ref[T] {
	resource := scope.Resource("terraform_data", id, constructs.Args{"input": value})
	return constructs.Attr[T](resource, "output")
}
