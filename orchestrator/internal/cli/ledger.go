package cli

import "github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/ledger"

func (r *run) openLedger() (ledger.Store, error) {
	return ledger.Folder(r.home.Path("ledger")), nil
}
