package main

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/fn"

	"example.test/aws/gen/aws/awsinternetgateway"
	"example.test/aws/gen/aws/awsroutetable"
	"example.test/aws/gen/aws/awsroutetableassociation"
	"example.test/aws/gen/aws/awssubnet"
	"example.test/aws/gen/aws/awsvpc"
)

type network struct {
	vpcID     constructs.Ref[string]
	subnetIDs constructs.Ref[[]string]
}

// newNetwork adds a VPC with a public subnet in each of two zones.
func newNetwork(s *constructs.Stack, site site) network {
	vpc := awsvpc.New(s, "vpc", awsvpc.Args{
		CIDRBlock:          constructs.Lit("10.0.0.0/16"),
		EnableDNSHostnames: constructs.Lit(true),
	})
	gateway := awsinternetgateway.New(s, "gateway", awsinternetgateway.Args{VPCID: vpc.ID})
	routes := awsroutetable.New(s, "routes", awsroutetable.Args{
		VPCID: vpc.ID,
		Route: constructs.Lit([]awsroutetable.Route{{CIDRBlock: constructs.Lit("0.0.0.0/0"), GatewayID: gateway.ID}}),
	})

	zone := constructs.EachOfMap(constructs.Lit(map[string]int{"a": 0, "b": 1}))
	subnets := awssubnet.New(s, "subnets", awssubnet.Args{
		VPCID:            vpc.ID,
		AvailabilityZone: constructs.Format("%s%s", site.Region, zone.Key),
		CIDRBlock:        fn.CIDRSubnet(vpc.CIDRBlock, 8, zone.Value),
	})
	subnets.ForEach(zone)

	subnet := constructs.EachOfMap(constructs.As[map[string]awssubnet.Attrs](subnets))
	awsroutetableassociation.New(s, "subnet-routes", awsroutetableassociation.Args{
		RouteTableID: routes.ID,
		SubnetID:     constructs.Fields(subnet.Value).ID,
	}).ForEach(subnet)

	return network{vpcID: vpc.ID, subnetIDs: constructs.Attr[[]string](subnets, "[*].id")}
}
