package stacks

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Storage is what other stacks may know about the storage stack.
type Storage struct {
	Bucket constructs.Ref[string]
}

// NewStorage adds a bucket. It needs no other stack, so it is deployed beside the network.
func NewStorage(app *constructs.App, env Environment) Storage {
	s := app.Stack(env.Name + "-storage")
	bucket := standIn(s, "uploads", constructs.Lit(env.Name+"-uploads"))

	s.Output("bucket", bucket)
	return Storage{Bucket: bucket}
}
