package backend

import (
	"cmp"
	"encoding/json"
	"path"
)

// LockTable is the DynamoDB table of an s3 location, or "". Beside the lock it holds a digest of
// the state, which Terraform writes after the state and checks at each read.
func (l Location) LockTable() string {
	if l.Type != "s3" {
		return ""
	}
	return l.text("dynamodb_table")
}

// WithoutLockTable is the same state, read without its digest.
func (l Location) WithoutLockTable() Location { return l.with("dynamodb_table", nil) }

// DropDigest is the AWS CLI's command that deletes the state's digest. The next write makes a new one.
func (l Location) DropDigest() []string {
	key := l.text("key")
	if l.Workspace != "" && l.Workspace != DefaultWorkspace {
		prefix := "env:"
		if l.Settings["workspace_key_prefix"] != nil {
			prefix = l.text("workspace_key_prefix")
		}
		key = path.Join(prefix, l.Workspace, key)
	}
	item, _ := json.Marshal(map[string]any{"LockID": map[string]string{"S": l.text("bucket") + "/" + key + "-md5"}}) // Strings always encode.
	command := []string{"aws", "dynamodb", "delete-item", "--table-name", l.LockTable(), "--key", string(item)}
	for _, option := range [][2]string{
		{"--region", l.text("region")},
		{"--profile", l.text("profile")},
		{"--endpoint-url", withoutSecrets(cmp.Or(l.text("endpoints", "dynamodb"), l.text("dynamodb_endpoint")))},
	} {
		if option[1] != "" {
			command = append(command, option[:]...)
		}
	}
	return command
}
