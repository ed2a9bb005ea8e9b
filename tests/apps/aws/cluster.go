package main

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"

	"example.test/aws/gen/aws/awscloudwatchloggroup"
	"example.test/aws/gen/aws/awsecscluster"
)

type cluster struct {
	arn, logGroup constructs.Ref[string]
}

// newCluster adds an ECS cluster, and a log group for what runs on it.
func newCluster(s *constructs.Stack, site site) cluster {
	ecs := awsecscluster.New(s, "cluster", awsecscluster.Args{
		Name:    constructs.Lit(site.Name),
		Setting: []awsecscluster.Setting{{Name: constructs.Lit("containerInsights"), Value: constructs.Lit("enabled")}},
	})
	logs := awscloudwatchloggroup.New(s, "logs", awscloudwatchloggroup.Args{
		Name:            constructs.Format("/ecs/%s", ecs.Name),
		RetentionInDays: constructs.Num(30),
	})
	return cluster{arn: ecs.ARN, logGroup: logs.Name}
}
