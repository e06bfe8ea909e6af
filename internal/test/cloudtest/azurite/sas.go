package azurite

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
	"time"
)

// sign returns an account SAS for blobs and queues. Each SDK signs only for its own service.
func sign(expiry time.Time) string {
	const permissions, services, resources, version = "rwdlacup", "bq", "sco", "2019-12-12"
	end := expiry.UTC().Format(time.RFC3339)
	secret, _ := base64.StdEncoding.DecodeString(key) // a constant
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(strings.Join([]string{account, permissions, services, resources, "", end, "", "", version, ""}, "\n")))
	return url.Values{
		"sp": {permissions}, "ss": {services}, "srt": {resources}, "se": {end}, "sv": {version},
		"sig": {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}.Encode()
}
