// The benchmark's app on the real cdktf library. large/main.go is the same app in Go.
const { App, TerraformOutput, TerraformResource, TerraformStack } = require("cdktf");

const app = new App();
let previous = "start";
for (let i = 0; i < Number(process.argv[2]); i++) {
  const stack = new TerraformStack(app, `stack${i}`);
  for (let j = 0; j < 50; j++) {
    // DataResource would start Terraform for each resource, to ask for its version.
    const resource = new TerraformResource(stack, `r${j}`, { terraformResourceType: "terraform_data" });
    resource.addOverride("input", { name: `r${j}`, after: previous, label: `after-${previous}` });
    previous = resource.getStringAttribute("id");
  }
  new TerraformOutput(stack, "last", { value: previous });
}
app.synth();
