package constructs

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"

// Output is a value that a stack shows after it is deployed.
type Output struct {
	named

	// followsValue makes the output sensitive if its value is a secret, where others fail.
	followsValue bool
}

// Output adds an output, whose value is anything that [Args] can hold.
// Other stacks of the app need none: they use a [Ref] directly.
func (s *scope) Output(id string, value any) *Output {
	o := &Output{}
	addElement(o, s, kindOutput, id, expr.Block{"value": asValue(convert(value))})
	return o
}

// Sensitive keeps the output's value out of logs and listings.
func (o *Output) Sensitive() { o.body["sensitive"] = expr.Bool(true) }

// Describe says what the output is for.
func (o *Output) Describe(description string) { o.body["description"] = expr.String(description) }

// Precondition adds conditions that Terraform checks before it saves the output.
func (o *Output) Precondition(conditions ...Condition) {
	o.body["precondition"] = appendItems(o.body["precondition"], conditionBlocks(conditions)...)
}

// asValue turns blocks into objects, where only a value can stand.
func asValue(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case expr.Block:
		return expr.Object(e)
	case expr.Blocks:
		return e.List()
	}
	return e
}
