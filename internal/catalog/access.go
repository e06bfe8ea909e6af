package catalog

import (
	"encoding/json"

	"github.com/penstock/penstock/stage"
)

// Access is how a stage or an integration reaches its cloud. Its credentials are never stored.
type Access struct {
	stage.Access
	// Secret is the key under which a process holds the credentials, if any were given.
	Secret string
	// Integration is the name of a stage's storage integration.
	Integration string
}

// storedAccess lists what is stored, so that a field added to stage.Access,
// which may be a secret, is not stored by accident.
type storedAccess struct {
	Endpoint    string `json:"endpoint,omitempty"`
	Role        string `json:"role,omitempty"`
	ExternalID  string `json:"externalId,omitempty"`
	Tenant      string `json:"tenant,omitempty"`
	Encryption  string `json:"encryption,omitempty"`
	KMSKey      string `json:"kmsKey,omitempty"`
	ACL         string `json:"acl,omitempty"`
	Secret      string `json:"secret,omitempty"`
	Integration string `json:"integration,omitempty"`
}

// MarshalJSON writes the stored form.
func (a Access) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedAccess{
		Endpoint: a.Endpoint, Role: a.Role, ExternalID: a.ExternalID, Tenant: a.Tenant,
		Encryption: a.Encryption, KMSKey: a.KMSKey, ACL: a.ACL,
		Secret: a.Secret, Integration: a.Integration,
	})
}

// UnmarshalJSON reads the stored form.
func (a *Access) UnmarshalJSON(text []byte) error {
	var s storedAccess
	err := Decode(text, &s) // which reads the known fields even if it refuses another
	*a = Access{Secret: s.Secret, Integration: s.Integration, Access: stage.Access{
		Endpoint: s.Endpoint, Role: s.Role, ExternalID: s.ExternalID, Tenant: s.Tenant,
		Encryption: s.Encryption, KMSKey: s.KMSKey, ACL: s.ACL,
	}}
	return err
}
