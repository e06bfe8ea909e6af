package stage

import (
	"context"
	"fmt"
	"io"
)

// Access says how to reach one place in a cloud. What it leaves empty is up to
// the [Opener]. A DB stores all of it but the Credentials.
type Access struct {
	// Endpoint is the address of an emulator or a compatible service. With no
	// scheme it is HTTPS. Since a statement can name any host here, requests to it
	// carry these Credentials or none, and not those that the process has by itself.
	Endpoint    string      `json:"endpoint,omitempty"`
	Credentials Credentials `json:"-"`

	// Role is the ARN of an AWS role to assume, with ExternalID if it wants one.
	Role       string `json:"role,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	// Tenant is the Azure tenant that tokens are asked of.
	Tenant string `json:"tenant,omitempty"`

	// Encryption is how the service is to encrypt the files that are written:
	// "AWS_SSE_S3", or with a KMSKey "AWS_SSE_KMS" or "GCS_SSE_KMS".
	Encryption string `json:"encryption,omitempty"`
	KMSKey     string `json:"kmsKey,omitempty"`
	// ACL is the canned ACL of the files that are written to S3.
	ACL string `json:"acl,omitempty"`
}

// Credentials are a secret, which neither package fmt, log/slog nor
// encoding/json shows.
type Credentials struct {
	_ struct{} // literals must name their fields, so that there can be more
	// KeyID and SecretKey are an AWS access key.
	KeyID     string `json:"-"`
	SecretKey string `json:"-"`
	// Token is an AWS session token, an Azure SAS, or a Google access token.
	Token string `json:"-"`

	// Endpoint is the only endpoint that the secret may be sent to. In a DB's
	// Options.Credentials, set it to the ENDPOINT of the stage or integration, if
	// that has one: empty stands for the cloud's own hosts. In an Access, empty
	// stands for the Access's Endpoint.
	Endpoint string `json:"-"`
}

// Format implements [fmt.Formatter].
func (Credentials) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "(hidden)") }

// Remote is a [Backend] whose calls are round trips. A DB keeps it from one use
// to the next, has many calls under way at once, and reads its files ahead.
type Remote interface {
	Backend
	// CloseIdleConnections frees what the backend holds, and leaves it usable.
	CloseIdleConnections()
}

// QueueOpener is an [Opener] whose cloud has queues that announce its files. It
// serves the notification integrations of that cloud.
type QueueOpener interface {
	// OpenQueue takes a queue's URL or a subscription's name. Like Open, it makes
	// no request.
	OpenQueue(ctx context.Context, address string, access Access) (Subscription, error)
}

// Identifier is an [Opener] that can say who it is to its cloud.
type Identifier interface {
	// Identity returns the principal that the Role of an Access must trust.
	Identity(ctx context.Context, access Access) (string, error)
}
