// Builds the apps of apps.json, which differential_test.go describes, with the real cdktf library.
const { Construct } = require("constructs");
const tf = require("cdktf");

const backends = {
  local: (s, name) => new tf.LocalBackend(s, { path: `/states/${name}` }),
  s3: (s, name) => new tf.S3Backend(s, { bucket: "b", key: name, encrypt: true }),
  gcs: (s, name) => new tf.GcsBackend(s, { bucket: "b", prefix: name }),
  http: (s, name) => new tf.HttpBackend(s, { address: name, lockAddress: name }),
  pg: (s, name) => new tf.PgBackend(s, { connStr: "c", schemaName: name }),
  remote: (s, name) => new tf.RemoteBackend(s, { organization: "o", workspaces: { name } }),
  cloud: (s, name) => new tf.CloudBackend(s, { organization: "o", workspaces: new tf.NamedCloudWorkspace(name, "p") }),
};

function reference(construct, path) {
  if (construct instanceof tf.TerraformLocal) return construct.expression;
  if (construct instanceof tf.TerraformVariable) return construct.value;
  if (path === "") return construct.fqn;
  return construct instanceof tf.TerraformModule ? construct.get(path) : construct.interpolationForAttribute(path);
}

function add(scope, step, made, migrate) {
  const input = ["text", ...(step.Uses ?? []).map((use) => reference(made[use.Step], use.Path))];
  const withInput = (construct) => (construct.addOverride("input", input), construct);
  switch (step.Kind) {
    case "stack": {
      const stack = new tf.TerraformStack(scope, step.ID);
      backends[step.Backend](stack, step.ID);
      (step.After ?? []).forEach((other) => stack.addDependency(made[other]));
      if (migrate) {
        tf.Aspects.of(stack).add({ visit: (node) => node instanceof tf.TerraformResource && new tf.MigrateIds().visit(node) });
      }
      return stack;
    }
    case "group":
      return new Construct(scope, step.ID);
    case "resource":
      return withInput(new tf.TerraformResource(scope, step.ID, { terraformResourceType: "terraform_data" }));
    case "data":
      return withInput(new tf.TerraformDataSource(scope, step.ID, { terraformResourceType: "terraform_thing" }));
    case "module":
      return new tf.TerraformHclModule(scope, step.ID, { source: "a/b/c", variables: { input } });
    case "variable":
      return new tf.TerraformVariable(scope, step.ID, { type: "string" });
    case "local":
      return new tf.TerraformLocal(scope, step.ID, input);
    case "output":
      return new tf.TerraformOutput(scope, step.ID, { value: input });
  }
}

for (const [seed, steps] of Object.entries(require("./apps.json"))) {
  // The validations only ask Terraform for its version.
  const app = new tf.App({ outdir: `js${seed}`, skipValidation: true });
  const made = [];
  for (const step of steps) made.push(add(made[step.Parent] ?? app, step, made, seed % 4 === 0));
  app.synth();
}
