package main

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"

	"example.test/aws/gen/aws/awslb"
	"example.test/aws/gen/aws/awslblistener"
	"example.test/aws/gen/aws/awslbtargetgroup"
	"example.test/aws/gen/aws/awssecuritygroup"
)

const port = 80

type balancer struct {
	constructs.Scope

	host, targetGroup, securityGroup constructs.Ref[string]
}

// newBalancer adds a public load balancer.
func newBalancer(scope constructs.Scope, id string, network network) balancer {
	s := scope.Group(id)
	firewall := newFirewall(s, network, awssecuritygroup.Ingress{CIDRBlocks: constructs.Lit([]string{"0.0.0.0/0"})})
	lb := awslb.New(s, "lb", awslb.Args{Subnets: network.subnetIDs, SecurityGroups: constructs.List(firewall)})
	targets := awslbtargetgroup.New(s, "targets", awslbtargetgroup.Args{
		VPCID: network.vpcID, TargetType: constructs.Lit("ip"), Protocol: constructs.Lit("HTTP"), Port: constructs.Num(port),
	})
	awslblistener.New(s, "listener", awslblistener.Args{
		LoadBalancerARN: lb.ARN, Protocol: constructs.Lit("HTTP"), Port: constructs.Num(port),
		DefaultAction: []awslblistener.DefaultAction{{Type: constructs.Lit("forward"), TargetGroupARN: targets.ARN}},
	})
	return balancer{Scope: s, host: lb.DNSName, targetGroup: targets.ARN, securityGroup: firewall}
}

// newFirewall adds a security group that opens the port to the sources in from, and returns its id.
func newFirewall(scope constructs.Scope, network network, from awssecuritygroup.Ingress) constructs.Ref[string] {
	from.Protocol, from.FromPort, from.ToPort = constructs.Lit("tcp"), constructs.Num(port), constructs.Num(port)
	return awssecuritygroup.New(scope, "firewall", awssecuritygroup.Args{
		VPCID:   network.vpcID,
		Ingress: constructs.Lit([]awssecuritygroup.Ingress{from}),
		Egress: constructs.Lit([]awssecuritygroup.Egress{{
			Protocol: constructs.Lit("-1"), FromPort: constructs.Num(0), ToPort: constructs.Num(0),
			CIDRBlocks: constructs.Lit([]string{"0.0.0.0/0"}),
		}}),
	}).ID
}
