package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// CIDRHost returns the address of a numbered host in a network.
func CIDRHost[S String, N constructs.Number](prefix S, host N) constructs.Ref[string] {
	return constructs.Call[string]("cidrhost", prefix, host)
}

// CIDRNetmask returns the mask of an IPv4 network.
func CIDRNetmask[S String](prefix S) constructs.Ref[string] {
	return constructs.Call[string]("cidrnetmask", prefix)
}

// CIDRSubnet returns a numbered subnet whose prefix is newBits longer.
func CIDRSubnet[S String, N1, N2 constructs.Number](prefix S, newBits N1, index N2) constructs.Ref[string] {
	return constructs.Call[string]("cidrsubnet", prefix, newBits, index)
}

// CIDRSubnets returns consecutive subnets, one for each newBits.
func CIDRSubnets[S String, N constructs.Number](prefix S, newBits ...N) constructs.Ref[[]string] {
	return constructs.Call[[]string]("cidrsubnets", spread(newBits, prefix)...)
}
