package change

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/planvalue"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// Loss is what a refresh would drop from a state, because providers reported it gone.
type Loss struct {
	// Dropped are the managed objects' addresses, sorted.
	Dropped []string
	// Providers are those that lost all of their objects, two or more. That points to a wrong
	// address or account more than to a deletion. An alias counts as a provider of its own.
	Providers []ProviderLoss
}

// ProviderLoss is a provider, such as "kubernetes" or "aws.west", with the addresses of all of its objects.
type ProviderLoss struct {
	Name    string
	Objects []string
}

// Vanished compares a state with the prior state of a plan made from it, which is that state after
// the refresh. A destroy plan shows no drift, so only this comparison finds every loss.
// moved holds the previous addresses of the objects that the plan still has under another address.
func Vanished(before, prior *state.State, moved map[string]bool) Loss {
	// A destroy plan moves objects too, and does not always say so.
	kept, arrived := prior.Objects(), prior.Arrivals(before)
	var loss Loss
	dropped, survives := map[string][]string{}, map[string]bool{}
	for _, resource := range before.Resources {
		for _, instance := range resource.Instances {
			if !resource.Managed() || instance.Deposed != "" {
				continue
			}
			address := resource.Address(instance)
			if _, ok := kept[address]; ok || moved[address] || arrived(resource, instance) {
				survives[resource.Provider] = true
			} else {
				dropped[resource.Provider] = append(dropped[resource.Provider], address)
				loss.Dropped = append(loss.Dropped, address)
			}
		}
	}
	slices.Sort(loss.Dropped)
	for _, provider := range slices.Sorted(maps.Keys(dropped)) {
		if name, remote := providerName(provider); remote && !survives[provider] && len(dropped[provider]) >= 2 {
			loss.Providers = append(loss.Providers, ProviderLoss{name, slices.Sorted(slices.Values(dropped[provider]))})
		}
	}
	return loss
}

// providerName shortens module.m.provider["host/namespace/type"].alias to module.m.type.alias.
func providerName(address string) (name string, remote bool) {
	module, rest, _ := strings.Cut(address, `provider["`)
	source, alias, _ := strings.Cut(rest, `"]`)
	nothingRemote := []string{"terraform", "local", "null", "random", "time", "tls", "archive", "cloudinit", "external", "template"}
	return planvalue.WithoutKeys(module) + path.Base(source) + alias, !slices.Contains(nothingRemote, path.Base(source))
}

// TakenOver finds one of the doomed addresses whose object has a second address that stays.
// Some APIs answer a create with the object that already has that name.
func TakenOver(current *state.State, doomed []string) (old, successor string) {
	going, staying := map[string]string{}, map[string]string{}
	for _, resource := range current.Resources {
		// Where nothing is remote, two objects may share an id, such as the hash of their content.
		_, remote := providerName(resource.Provider)
		for _, instance := range resource.Instances {
			id, address := instance.Attribute("id"), resource.Address(instance)
			if !resource.Managed() || id == "" {
				continue
			}
			identity := resource.Provider + " " + resource.Type + " " + id
			if !remote {
				identity += " " + instance.Attribute("filename") + " " + instance.Attribute("result")
			}
			if slices.Contains(doomed, address) {
				going[identity] = address
			} else {
				staying[identity] = address
			}
		}
	}
	for _, identity := range slices.Sorted(maps.Keys(going)) {
		if staying[identity] != "" {
			return going[identity], staying[identity]
		}
	}
	return "", ""
}
