package stacks

import (
	"cmp"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
)

// release is what the cluster is told to run.
type release struct {
	Cluster  constructs.Ref[string] `tf:"cluster"`
	Bucket   constructs.Ref[string] `tf:"bucket"`
	Image    constructs.Ref[string] `tf:"image"`
	Replicas constructs.Ref[int]    `tf:"replicas"`
}

// NewService adds a service that runs on the cluster and writes to the bucket.
func NewService(app *constructs.App, env Environment, cluster Cluster, storage Storage) {
	s := app.Stack(env.Name + "-service")
	imageTag := constructs.Variable(s, "image_tag", constructs.VariableProps[string]{
		Description: "Version of the orders image to run",
		Default:     constructs.Lit("1.0.0"),
	})
	running := standIn(s, "orders", constructs.Lit(release{
		Cluster:  cluster.Endpoint,
		Bucket:   storage.Bucket,
		Image:    constructs.Format("orders:%s", imageTag),
		Replicas: constructs.Lit(env.Replicas),
	}))

	domain, _ := constructs.Context[string](s, "domain")
	s.Output("url", constructs.Format("https://orders.%s.%s", env.Name, cmp.Or(domain, "localhost")))
	s.Output("release", running)
}
