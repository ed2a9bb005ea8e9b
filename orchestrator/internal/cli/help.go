package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// arrangeHelp sorts the commands by what they are for, and fits their flags to the terminal.
func arrangeHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	commands := map[string]*cobra.Command{}
	for _, cmd := range root.Commands() {
		commands[cmd.Name()] = cmd
	}
	commands["help"].Example = "  orchestrator help deploy"
	commands["completion"].Example = "  source <(orchestrator completion bash)"
	commands["completion"].Short = "Print a script that makes a shell complete commands and stacks"

	for _, group := range []struct {
		title string
		names []string
	}{
		{"Write an app:", []string{"init", "get", "synth", "list", "graph"}},
		{"Deploy it:", []string{"plan", "deploy", "watch", "output", "drift", "destroy", "prune"}},
		{"Repair after a failure:", []string{"status", "recover", "unlock", "forget"}},
		{"Run it in CI:", []string{"matrix", "ci", "report"}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for name, cmd := range commands {
			if slices.Contains(group.names, name) {
				cmd.GroupID = group.title
			}
		}
	}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", width)))
	}
}
