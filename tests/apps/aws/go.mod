module example.test/aws

go 1.26.8

require github.com/cdktforchestrator/cdktf-orchestrator v0.0.0

replace github.com/cdktforchestrator/cdktf-orchestrator => ../../..
