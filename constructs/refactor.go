package constructs

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/naming"
)

// MovedFrom says that the state knows the resource by an older address, such as "aws_vpc.old".
func (r *Resource) MovedFrom(address string) { r.movedFrom = append(r.movedFrom, address) }

// MovedFrom says that the state knows the module by an older address, such as "module.old".
func (m *Module) MovedFrom(address string) { m.movedFrom = append(m.movedFrom, address) }

// ImportFrom adopts an existing object, by the id that its provider knows, instead of creating one.
// With ForEach, every instance is imported, and id may use that Each.
func (r *Resource) ImportFrom(id Ref[string]) { r.importID = id.expression() }

// Moved says that what the state knows by one address now has another. Either may name an instance,
// as in `aws_subnet.zone["a"]`.
func (s *Stack) Moved(from, to string) {
	s.refactor("moved", expr.Block{"from": expr.String(from), "to": expr.String(to)})
}

// Import adopts an existing object under an address: that of an instance, of a resource in a module, or of
// one whose configuration "terraform plan -generate-config-out" is to write.
func (s *Stack) Import(to string, id Ref[string]) {
	s.refactor("import", expr.Block{"to": expr.String(to), "id": id.expression()})
}

// Removed takes a resource or a module that is no longer in the code out of the state, without destroying it.
func (s *Stack) Removed(address string) {
	s.refactor("removed", expr.Block{"from": expr.String(address), "lifecycle": expr.Block{"destroy": expr.Bool(false)}})
}

func (s *Stack) refactor(blockType string, block expr.Block) {
	s.refactorings[blockType] = append(s.refactorings[blockType], block)
}

// MigrateIDs is an aspect that moves resources and modules from the names that CDKTF gave them before 0.17.
func MigrateIDs(n Node) {
	switch n := n.(type) {
	case *Resource:
		n.MovedFrom(n.typeName + "." + naming.LegacyID(n.idsBelow(nil)...))
	case *Module:
		n.MovedFrom("module." + naming.LegacyID(n.idsBelow(nil)...))
	}
}

func (u *unit) addMoves(e *element, addresses []string) {
	for _, from := range addresses {
		if from != e.address() {
			u.addBlock("moved", u.resolve(&e.node, nil, expr.Block{"from": expr.String(from), "to": expr.String(e.address())}))
		}
	}
}

func (u *unit) addImport(r *Resource) {
	if r.importID == nil {
		return
	}
	block := expr.Block{"to": expr.String(r.address()), "id": r.importID}
	if r.each != nil {
		block["to"], block["for_each"] = expr.String(r.address()+"[each.key]"), r.each.Collection
	} else if r.isRepeated() {
		r.fail("ImportFrom cannot tell which instance is meant: use Stack.Import with its address")
	}
	u.addBlock("import", u.resolve(&r.node, r.each, block))
}
