// Package backend holds the settings of Terraform's state backends, for Stack.Backend and RemoteState.
//
// A field with its zero value is left out, so Terraform uses its default or its environment variable. Each
// struct has the usual settings as fields, and takes any other in Extra, under its Terraform name.
package backend

// Local keeps state in a file.
type Local struct {
	Path         string         `tf:"path,omitzero"`          // The state file. A relative path starts at the stack's synthesized folder.
	WorkspaceDir string         `tf:"workspace_dir,omitzero"` // The folder for the states of other workspaces.
	Extra        map[string]any `tf:",inline"`                // Any other setting.
}

// BackendType returns "local".
func (Local) BackendType() string { return "local" }

// S3 keeps state in an Amazon S3 bucket, or a compatible one.
type S3 struct {
	Bucket             string            `tf:"bucket,omitzero,required"`      // The bucket's name.
	Key                string            `tf:"key,omitzero,required"`         // The state's path in the bucket.
	Region             string            `tf:"region,omitzero"`               // The bucket's region.
	Profile            string            `tf:"profile,omitzero"`              // A profile of the AWS configuration.
	UseLockfile        bool              `tf:"use_lockfile,omitzero"`         // Locks with an object beside the state.
	DynamoDBTable      string            `tf:"dynamodb_table,omitzero"`       // A table to lock with.
	Encrypt            bool              `tf:"encrypt,omitzero"`              // Asks for server-side encryption.
	KMSKeyID           string            `tf:"kms_key_id,omitzero"`           // The key to encrypt with.
	WorkspaceKeyPrefix string            `tf:"workspace_key_prefix,omitzero"` // Starts the keys of other workspaces.
	AllowedAccountIDs  []string          `tf:"allowed_account_ids,omitzero"`  // The only accounts to accept.
	AssumeRole         S3Role            `tf:"assume_role,omitzero"`          // A role to assume.
	Endpoints          map[string]string `tf:"endpoints,omitzero"`            // Other addresses for services, by names such as "s3".
	UsePathStyle       bool              `tf:"use_path_style,omitzero"`       // Puts the bucket in the URL's path.
	Extra              map[string]any    `tf:",inline"`                       // Any other setting.
}

// BackendType returns "s3".
func (S3) BackendType() string { return "s3" }

// GCS keeps state in a Google Cloud Storage bucket.
type GCS struct {
	Bucket                    string         `tf:"bucket,omitzero,required"`             // The bucket's name.
	Prefix                    string         `tf:"prefix,omitzero"`                      // The folder of the state in the bucket.
	Credentials               string         `tf:"credentials,omitzero"`                 // The path of a credentials file.
	ImpersonateServiceAccount string         `tf:"impersonate_service_account,omitzero"` // A service account to act as.
	KMSEncryptionKey          string         `tf:"kms_encryption_key,omitzero"`          // The key to encrypt with.
	Extra                     map[string]any `tf:",inline"`                              // Any other setting.
}

// BackendType returns "gcs".
func (GCS) BackendType() string { return "gcs" }

// AzureRM keeps state in Azure Blob Storage.
type AzureRM struct {
	StorageAccountName string         `tf:"storage_account_name,omitzero,required"` // The account's name.
	ContainerName      string         `tf:"container_name,omitzero,required"`       // The container's name.
	Key                string         `tf:"key,omitzero,required"`                  // The blob's name.
	ResourceGroupName  string         `tf:"resource_group_name,omitzero"`           // The account's resource group.
	SubscriptionID     string         `tf:"subscription_id,omitzero"`               // The account's subscription.
	TenantID           string         `tf:"tenant_id,omitzero"`                     // The tenant to sign in to.
	ClientID           string         `tf:"client_id,omitzero"`                     // The identity to sign in as.
	UseAzureADAuth     bool           `tf:"use_azuread_auth,omitzero"`              // Uses Entra ID instead of an access key.
	UseOIDC            bool           `tf:"use_oidc,omitzero"`                      // Signs in with OpenID Connect.
	UseMSI             bool           `tf:"use_msi,omitzero"`                       // Signs in with a managed identity.
	Extra              map[string]any `tf:",inline"`                                // Any other setting.
}

// BackendType returns "azurerm".
func (AzureRM) BackendType() string { return "azurerm" }

// Consul keeps state in Consul's key-value store.
type Consul struct {
	Path        string         `tf:"path,omitzero,required"` // The state's key.
	Address     string         `tf:"address,omitzero"`       // The agent's "host:port".
	Scheme      string         `tf:"scheme,omitzero"`        // Either "http" or "https".
	Datacenter  string         `tf:"datacenter,omitzero"`    // The datacenter, if not the agent's.
	AccessToken string         `tf:"access_token,omitzero"`  // The token. Prefer $CONSUL_HTTP_TOKEN.
	CAFile      string         `tf:"ca_file,omitzero"`       // The path of a certificate authority to trust.
	Gzip        bool           `tf:"gzip,omitzero"`          // Compresses the state.
	Extra       map[string]any `tf:",inline"`                // Any other setting.
}

// BackendType returns "consul".
func (Consul) BackendType() string { return "consul" }

// COS keeps state in Tencent Cloud Object Storage.
type COS struct {
	Bucket string         `tf:"bucket,omitzero,required"` // The bucket's name.
	Region string         `tf:"region,omitzero"`          // The bucket's region.
	Prefix string         `tf:"prefix,omitzero"`          // The folder of the state in the bucket.
	Key    string         `tf:"key,omitzero"`             // The state's name.
	Extra  map[string]any `tf:",inline"`                  // Any other setting.
}

// BackendType returns "cos".
func (COS) BackendType() string { return "cos" }

// OSS keeps state in Alibaba Cloud Object Storage Service.
type OSS struct {
	Bucket             string         `tf:"bucket,omitzero,required"`     // The bucket's name.
	Region             string         `tf:"region,omitzero"`              // The bucket's region.
	Prefix             string         `tf:"prefix,omitzero"`              // The folder of the state in the bucket.
	Key                string         `tf:"key,omitzero"`                 // The state's name.
	TablestoreEndpoint string         `tf:"tablestore_endpoint,omitzero"` // The address of the table to lock with.
	TablestoreTable    string         `tf:"tablestore_table,omitzero"`    // The table to lock with.
	Encrypt            bool           `tf:"encrypt,omitzero"`             // Asks for server-side encryption.
	Extra              map[string]any `tf:",inline"`                      // Any other setting.
}

// BackendType returns "oss".
func (OSS) BackendType() string { return "oss" }

// HTTP keeps state on a web server.
type HTTP struct {
	Address       string         `tf:"address,omitzero,required"` // The state's URL.
	UpdateMethod  string         `tf:"update_method,omitzero"`    // The method that saves it. The default is POST.
	LockAddress   string         `tf:"lock_address,omitzero"`     // The URL to lock at. Without one, nothing is locked.
	LockMethod    string         `tf:"lock_method,omitzero"`      // The method that locks. The default is LOCK.
	UnlockAddress string         `tf:"unlock_address,omitzero"`   // The URL to unlock at.
	UnlockMethod  string         `tf:"unlock_method,omitzero"`    // The method that unlocks. The default is UNLOCK.
	Username      string         `tf:"username,omitzero"`         // The user for basic authentication.
	Password      string         `tf:"password,omitzero"`         // The password. Prefer $TF_HTTP_PASSWORD.
	Extra         map[string]any `tf:",inline"`                   // Any other setting.
}

// BackendType returns "http".
func (HTTP) BackendType() string { return "http" }

// PG keeps state in PostgreSQL.
type PG struct {
	ConnStr    string         `tf:"conn_str,omitzero"`    // The connection string. Prefer $PG_CONN_STR if it holds a password.
	SchemaName string         `tf:"schema_name,omitzero"` // The schema, of which each stack needs its own.
	Extra      map[string]any `tf:",inline"`              // Any other setting.
}

// BackendType returns "pg".
func (PG) BackendType() string { return "pg" }

// Swift keeps state in OpenStack Swift. Terraform dropped it in 1.3.
type Swift struct {
	Container  string         `tf:"container,omitzero,required"` // The container's name.
	StateName  string         `tf:"state_name,omitzero"`         // The state's name.
	AuthURL    string         `tf:"auth_url,omitzero"`           // The address of the identity service.
	RegionName string         `tf:"region_name,omitzero"`        // The container's region.
	Extra      map[string]any `tf:",inline"`                     // Any other setting.
}

// BackendType returns "swift".
func (Swift) BackendType() string { return "swift" }

// Remote keeps state in HCP Terraform or Terraform Enterprise. [Cloud] is its successor.
type Remote struct {
	Organization string           `tf:"organization,omitzero,required"` // The organization's name.
	Workspaces   RemoteWorkspaces `tf:"workspaces,omitzero,required"`   // Picks the workspace.
	Hostname     string           `tf:"hostname,omitzero"`              // The server. The default is app.terraform.io.
	Token        string           `tf:"token,omitzero"`                 // The API token. Prefer Terraform's own credentials.
	Extra        map[string]any   `tf:",inline"`                        // Any other setting.
}

// BackendType returns "remote".
func (Remote) BackendType() string { return "remote" }

// Cloud keeps state in HCP Terraform or Terraform Enterprise, through the cloud block.
type Cloud struct {
	Organization string          `tf:"organization,omitzero"` // The organization's name.
	Workspaces   CloudWorkspaces `tf:"workspaces,omitzero"`   // Picks the workspace.
	Hostname     string          `tf:"hostname,omitzero"`     // The server. The default is app.terraform.io.
	Token        string          `tf:"token,omitzero"`        // The API token. Prefer Terraform's own credentials.
	Extra        map[string]any  `tf:",inline"`               // Any other setting.
}

// BackendType returns "cloud".
func (Cloud) BackendType() string { return "cloud" }

// S3Role is a role that [S3] assumes.
type S3Role struct {
	RoleARN     string         `tf:"role_arn,omitzero,required"` // The role's ARN.
	SessionName string         `tf:"session_name,omitzero"`      // The session's name.
	ExternalID  string         `tf:"external_id,omitzero"`       // The id that the role's trust policy asks for.
	Extra       map[string]any `tf:",inline"`                    // Any other setting.
}

// RemoteWorkspaces picks the workspace of [Remote], by one of its fields.
type RemoteWorkspaces struct {
	Name   string         `tf:"name,omitzero"`   // The one workspace.
	Prefix string         `tf:"prefix,omitzero"` // Starts the names of several.
	Extra  map[string]any `tf:",inline"`         // Any other setting.
}

// CloudWorkspaces picks the workspace of [Cloud], by Name or by Tags.
type CloudWorkspaces struct {
	Name    string         `tf:"name,omitzero"`    // The one workspace. Other stacks can read only such a one.
	Tags    []string       `tf:"tags,omitzero"`    // The tags of several.
	Project string         `tf:"project,omitzero"` // The project of a new workspace.
	Extra   map[string]any `tf:",inline"`          // Any other setting.
}
