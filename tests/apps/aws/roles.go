package main

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"

	"example.test/aws/gen/aws/awsiamrole"
	"example.test/aws/gen/aws/awsiamrolepolicy"
	"example.test/aws/gen/aws/awsiamrolepolicyattachment"
	policy "example.test/aws/gen/aws/dataawsiampolicydocument"
)

// roles are the identities of a task: ECS uses execution to start it, and its code runs as task.
type roles struct {
	constructs.Scope

	execution, task constructs.Ref[string]
}

func newRoles(scope constructs.Scope, id string, bucket bucket) roles {
	s := scope.Group(id)
	trust := policy.New(s, "trust", policy.Args{Statement: []policy.Statement{{
		Actions: constructs.Lit([]string{"sts:AssumeRole"}),
		Principals: []policy.Principals{{
			Type: constructs.Lit("Service"), Identifiers: constructs.Lit([]string{"ecs-tasks.amazonaws.com"}),
		}},
	}}})
	execution := awsiamrole.New(s, "execution", awsiamrole.Args{AssumeRolePolicy: trust.JSON})
	awsiamrolepolicyattachment.New(s, "start-tasks", awsiamrolepolicyattachment.Args{
		Role:      execution.Name,
		PolicyARN: constructs.Lit("arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy"),
	})

	// ForEach makes the block dynamic: there is a statement for each folder.
	folder := constructs.EachOfList(constructs.Lit([]string{"invoices", "receipts"}))
	access := policy.New(s, "access", policy.Args{Statement: []policy.Statement{{
		ForEach:   folder,
		Actions:   constructs.Lit([]string{"s3:GetObject", "s3:PutObject"}),
		Resources: constructs.List(constructs.Format("%s/%s/*", bucket.arn, folder.Value)),
	}}})
	task := awsiamrole.New(s, "task", awsiamrole.Args{AssumeRolePolicy: trust.JSON})
	awsiamrolepolicy.New(s, "use-bucket", awsiamrolepolicy.Args{Role: task.Name, Policy: access.JSON})

	return roles{Scope: s, execution: execution.ARN, task: task.ARN}
}
