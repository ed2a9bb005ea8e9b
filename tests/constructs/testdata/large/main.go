// The benchmark's app: a chain of as many stacks as its argument says, of 50 resources each.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
)

func main() {
	stacks, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	app := constructs.NewApp(constructs.AppProps{})
	previous := constructs.Lit("start")
	for i := range stacks {
		s := app.Stack(fmt.Sprint("stack", i))
		for j := range 50 {
			id := fmt.Sprint("r", j)
			resource := s.Resource("terraform_data", id, constructs.Args{
				"input": map[string]any{"name": id, "after": previous, "label": constructs.Format("after-%s", previous)},
			})
			previous = constructs.Attr[string](resource, "id")
		}
		s.Output("last", previous)
	}
	if err := app.Synth(); err != nil {
		log.Fatal(err)
	}
}
