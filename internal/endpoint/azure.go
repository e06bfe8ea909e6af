package endpoint

import (
	"net/url"
	"regexp"
)

// AzureAccount matches an account's name, and any DNS zone or private link after it.
const AzureAccount = `[a-z0-9-]+(?:\.z[0-9]+|\.privatelink)?`

// The domains of storage in Azure's national clouds.
const (
	AzureGovernment = "core.usgovcloudapi.net"
	AzureChina      = "core.chinacloudapi.cn"
)

var azureHost = regexp.MustCompile(`^` + AzureAccount + `\.(?:blob|dfs|queue)\.(.+)$`)

// AzureDomain returns the domain of a URL of Azure's own storage over HTTPS. For
// any other URL it returns "".
func AzureDomain(u *url.URL) string {
	parts := azureHost.FindStringSubmatch(hostOf(u))
	if parts == nil || u.Scheme != "https" {
		return ""
	}
	switch domain := parts[1]; domain {
	case "core.windows.net", "storage.azure.net", AzureGovernment, AzureChina:
		return domain
	}
	return ""
}
