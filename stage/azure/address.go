package azure

import (
	"net"
	"net/url"
	"regexp"
	"strings"

	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"

	"github.com/penstock/penstock/internal/endpoint"
)

var (
	blobHost = regexp.MustCompile(`^` + endpoint.AzureAccount + `\.blob\.[a-z0-9.-]+$`)
	// serviceHost captures what stands before and after the name of the service.
	serviceHost = regexp.MustCompile(`^(` + endpoint.AzureAccount + `)\.(?:blob|dfs|queue)\.([a-z0-9.-]+)$`)
	// resourceName is a container's or a queue's. Azure's own containers start with "$".
	resourceName = regexp.MustCompile(`^\$?[a-z0-9-]+$`)
)

// cloudOf reports whether a URL is of Azure's own storage, over HTTPS, and in which cloud.
func cloudOf(u *url.URL) (azcloud.Configuration, bool) {
	switch endpoint.AzureDomain(u) {
	case "":
		return azcloud.Configuration{}, false
	case endpoint.AzureGovernment:
		return azcloud.AzureGovernment, true
	case endpoint.AzureChina:
		return azcloud.AzureChina, true
	}
	return azcloud.Configuration{}, true // which leaves AZURE_AUTHORITY_HOST its say
}

// serviceURL returns where an endpoint serves an account.
func serviceURL(address, account string) (*url.URL, error) {
	u, err := endpoint.Parse(address)
	if err == nil && u.Path == "" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()) != nil) {
		u.Path = "/" + account
	}
	return u, err
}

func isLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

func splitQueueURL(address string) (root *url.URL, account, name string, ok bool) {
	u, err := endpoint.Parse(address)
	if err != nil || u == nil {
		return nil, "", "", false
	}
	root = &url.URL{Scheme: u.Scheme, Host: u.Host}
	account, name, isEmulator := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	if isEmulator {
		root.Path = "/" + account
	} else {
		name = account
		account, _, _ = strings.Cut(strings.ToLower(u.Hostname()), ".")
	}
	_, isAzure := cloudOf(root)
	return root, account, name, resourceName.MatchString(name) && (!isEmulator || !isAzure)
}
