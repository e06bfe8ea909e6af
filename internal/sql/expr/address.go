package expr

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// addresses take URLs and IP addresses apart.
func addresses() map[string]Function {
	return map[string]Function{
		"PARSE_URL": {least: 1, most: 2, bind: func(c *call) term { return c.parsed(1, parseURL) }},
		"PARSE_IP": {least: 2, most: 3, bind: func(c *call) term {
			ipType := strings.ToLower(string(c.constant(1, types.Varchar).Text))
			if ipType != "inet" && ipType != "cidr" {
				return c.refuse(syntax.CodeArgument, "the type %s is neither INET nor CIDR", types.Quote(ipType))
			}
			return c.parsed(2, func(text string) (members, error) { return parseIP(text, ipType) })
		}},
	}
}

// members are those of an OBJECT.
type members map[string]any

// parsed makes an OBJECT of the first argument. If the argument at flag is 1, a
// fault of the text becomes the object's one member, and does not fail the row.
func (c *call) parsed(flag int, parse func(text string) (members, error)) term {
	permissive := len(c.args) > flag && c.bound(flag, "permissive flag", 0, 1) == 1
	t := types.Of(types.Object)
	return c.strict(t, bounded(t, func(r *row) (column.Value, *types.Error) {
		object, err := parse(string(r.args[0].Text))
		if err != nil && !permissive {
			return null, types.Errorf(syntax.CodeArgument, "%v", err)
		}
		if err != nil {
			object = members{"error": err.Error()}
		}
		out := bytes.NewBuffer(r.buffer)
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(object); err != nil {
			return null, types.Errorf(types.CodeJSON, "%v", err)
		}
		return r.text(bytes.TrimSpace(out.Bytes()))
	}), c.converted(types.Varchar)[0])
}

var (
	urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*$`)
	urlPort   = regexp.MustCompile(`:[0-9]+$`)
)

// parseURL keeps each part as it is written. net/url would decode the parts, and
// refuse the stray % and spaces that the URLs of logs have.
func parseURL(text string) (members, error) {
	scheme, rest, found := strings.Cut(text, ":")
	if !found || !urlScheme.MatchString(scheme) {
		return nil, fmt.Errorf("the URL %s does not start with a scheme, such as https", types.Quote(text))
	}
	url := members{"scheme": scheme, "host": nil, "port": nil, "path": nil, "query": nil, "parameters": nil, "fragment": nil}
	rest, fragment, found := strings.Cut(rest, "#")
	if found {
		url["fragment"] = fragment
	}
	rest, query, found := strings.Cut(rest, "?")
	if found {
		url["query"] = query
		url["parameters"] = parseQuery(query)
	}
	rest, found = strings.CutPrefix(rest, "//")
	if !found {
		url["path"] = rest
		return url, nil
	}
	host, path, found := strings.Cut(rest, "/")
	if found {
		url["path"] = path
	}
	port := urlPort.FindString(host)
	if port != "" {
		url["port"] = port[1:]
	}
	url["host"] = strings.TrimSuffix(host, port)
	return url, nil
}

// parseQuery keeps the last value of a name that is repeated.
func parseQuery(query string) members {
	parameters := members{}
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(parameter, "=")
		if hasValue {
			parameters[name] = value
		} else if name != "" {
			parameters[name] = nil
		}
	}
	return parameters
}

func parseIP(text, ipType string) (members, error) {
	host, _, hasMask := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if err != nil || address.Zone() != "" {
		return nil, fmt.Errorf("%s is no IPv4 or IPv6 address", types.Quote(text))
	}
	var fields [4]uint32
	for i, raw := 0, address.AsSlice(); 4*i < len(raw); i++ {
		fields[i] = binary.BigEndian.Uint32(raw[4*i:])
	}
	family, key := 6, "hex_ipv6"
	if address.Is4() {
		family, key = 4, "ipv4"
	}
	ip := members{
		"family": family, "host": host, "ip_fields": fields, "ip_type": ipType, key: ipNumber(address.AsSlice()),
		"netmask_prefix_length": nil, "snowflake$type": "ip_address",
	}
	if !hasMask {
		return ip, nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return nil, fmt.Errorf("the mask of %s must be from 0 to %d bits", types.Quote(text), address.BitLen())
	}
	ip["netmask_prefix_length"] = network.Bits()
	ip[key+"_range_start"] = ipNumber(network.Masked().Addr().AsSlice())
	ip[key+"_range_end"] = ipNumber(lastAddress(network))
	return ip, nil
}

// ipNumber is an integer for IPv4, and 32 hex digits for IPv6.
func ipNumber(address []byte) any {
	if len(address) == 4 {
		return binary.BigEndian.Uint32(address)
	}
	return fmt.Sprintf("%X", address)
}

func lastAddress(network netip.Prefix) []byte {
	address := network.Addr().AsSlice()
	for bit := network.Bits(); bit < 8*len(address); bit++ {
		address[bit/8] |= 0x80 >> (bit % 8)
	}
	return address
}
