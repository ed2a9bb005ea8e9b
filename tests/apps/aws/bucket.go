package main

import (
	"github.com/cdktforchestrator/cdktf-orchestrator/constructs"

	"example.test/aws/gen/aws/awss3bucket"
	"example.test/aws/gen/aws/awss3bucketpublicaccessblock"
	"example.test/aws/gen/aws/awss3bucketversioning"
)

type bucket struct {
	name, arn constructs.Ref[string]
}

// newBucket adds a private, versioned bucket.
func newBucket(s *constructs.Stack, site site) bucket {
	uploads := awss3bucket.New(s, "uploads", awss3bucket.Args{BucketPrefix: constructs.Lit(site.Name + "-uploads-")})
	awss3bucketversioning.New(s, "versioning", awss3bucketversioning.Args{
		Bucket:                  uploads.ID,
		VersioningConfiguration: &awss3bucketversioning.VersioningConfiguration{Status: constructs.Lit("Enabled")},
	})
	yes := constructs.Lit(true)
	awss3bucketpublicaccessblock.New(s, "private", awss3bucketpublicaccessblock.Args{
		Bucket: uploads.ID, BlockPublicACLs: yes, BlockPublicPolicy: yes, IgnorePublicACLs: yes, RestrictPublicBuckets: yes,
	})
	return bucket{name: uploads.Bucket, arn: uploads.ARN}
}
