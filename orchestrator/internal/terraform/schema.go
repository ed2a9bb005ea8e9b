package terraform

import (
	"context"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// ProviderSchemas describes the providers of an initialized folder.
func (w *Workdir) ProviderSchemas(ctx context.Context) (schemas *tfjson.ProviderSchemas, err error) {
	err = w.query(ctx, func(ctx context.Context, tf *tfexec.Terraform) (err error) {
		schemas, err = tf.ProvidersSchema(ctx)
		return err
	})
	return schemas, err
}

// GetModules downloads the folder's modules, and no providers.
func (w *Workdir) GetModules(ctx context.Context) error {
	return w.stream(ctx, Call{}, func(ctx context.Context, tf *tfexec.Terraform) error { return tf.Get(ctx) }).Err()
}
