package azure_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage/azure"
)

const (
	files   = "https://acct.blob.core.windows.net/files/"
	topic   = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/Acct"
	subject = "/blobServices/default/containers/files/blobs/"
)

func event(kind, name, data string) string {
	return fmt.Sprintf(`{"topic":%q,"subject":%q,"eventType":"Microsoft.Storage.%s","data":{%s}}`, topic, subject+name, kind, data)
}

func created(api, url, name string) string {
	return event("BlobCreated", name, fmt.Sprintf(`"api":%q,"url":%q,"contentLength":3`, api, url))
}

// messages has what each is to give: its paths, with "?" for a guess, and "!" for an error.
var messages = map[string]struct{ text, want string }{
	"PutBlob":        {created("PutBlob", files+"a/b.csv", "a/b.csv"), "a/b.csv"},
	"PutBlockList":   {created("PutBlockList", files+"a", "a"), "a"},
	"CopyBlob":       {created("CopyBlob", files+"a", "a"), "a"},
	"SftpCommit":     {created("SftpCommit", files+"a", "a"), "a"},
	"FlushWithClose": {created("FlushWithClose", "https://acct.dfs.core.windows.net/files/a", "a"), "a"},
	"CreateFile":     {created("CreateFile", files+"a", "a"), ""},
	"SftpCreate":     {created("SftpCreate", files+"a", "a"), ""},
	"AppendBlob":     {event("BlobCreated", "a", `"api":"PutBlob","blobType":"AppendBlob"`), ""},
	"Deleted":        {event("BlobDeleted", "a", `"api":"DeleteBlob","url":"`+files+`a"`), ""},
	"AnotherService": {`{"eventType":"Contoso.Ping","data":[1]}`, ""},
	"CloudEvents": {
		`{"specversion":"1.0","source":"` + topic + `","type":"Microsoft.Storage.BlobCreated","data":{"api":"PutBlob","url":"http://azurite:10000/x/files/a"}}`, "a",
	},
	"Array":         {" [" + created("PutBlob", files+"a", "a") + "," + created("CreateFile", files+"b", "b") + "," + created("PutBlob", files+"c", "c") + "]\n", "a|c"},
	"EmptyArray":    {"[]", ""},
	"PartlyBadList": {"[7," + created("PutBlob", files+"a", "a") + "]", "a|!"},

	"BlobRenamed":      {event("BlobRenamed", "old", `"sourceUrl":"`+files+`old","destinationUrl":"`+files+`new"`), "new"},
	"DirectoryRenamed": {event("DirectoryRenamed", "new", `"sourceUrl":"`+files+`old","destinationUrl":"`+files+`new"`), "new/"},

	"AnotherCloud":        {created("PutBlob", "https://Gov.dfs.core.usgovcloudapi.net:443/files/a", "a"), "azure://gov.blob.core.usgovcloudapi.net/files/a"},
	"EmulatorWithNoTopic": {`{"eventType":"Microsoft.Storage.BlobCreated","data":{"api":"PutBlob","url":"http://127.0.0.1:1/acct/files/a"}}`, "a"},
	"SubjectAlone":        {event("BlobCreated", "blobs/a", `"api":"PutBlob"`), "blobs/a"},

	"EncodedURL":     {created("PutBlob", files+"a%20b+%2541", "a b+%41"), "a b+%41"},
	"EncodedSubject": {created("PutBlob", files+"%41", "%2541"), "%41"},
	"BothAlike":      {created("PutBlob", files+"a%20b", "a%20b"), "a b?|a%20b?"},
	"NoEncoding":     {created("PutBlob", files+"100% #1?.csv", "100% #1?.csv"), "100% #1?.csv"},
	"MangledSubject": {created("PutBlob", files+"%F0%9F%8C%8A", "��"), "🌊?|%F0%9F%8C%8A?"},

	"Empty": {"", "!"}, "Text": {secret + " b", "!"}, "Null": {"null", "!"}, "NoType": {`{"a":"` + secret + `"}`, "!"}, "CutShort": {`[{"eventType":`, "!"},
	"NoAPI":  {event("BlobCreated", "a", ""), "!"},
	"NoName": {created("PutBlob", files, ""), "!"},
	"NoURL":  {created("PutBlob", secret, "a"), "!"},
}

func TestDecode(t *testing.T) {
	for name, c := range messages {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{c.text, base64.StdEncoding.EncodeToString([]byte(c.text))} {
				events, err := azure.Decode(text)
				var got []string
				for _, e := range events {
					laketest.Equal(t, e.Complete, true)
					laketest.Equal(t, e.Folder, name == "DirectoryRenamed")
					got = append(got, strings.TrimPrefix(e.Path, mockURL)+map[bool]string{true: "?"}[e.Guess])
				}
				if err != nil {
					wantNoSecret(t, err)
					got = append(got, "!")
				}
				laketest.Equal(t, strings.Join(got, "|"), c.want)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range messages {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		events, _ := azure.Decode(text)
		for _, e := range events {
			parts := strings.SplitN(e.Path, "/", 5)
			if len(parts) < 5 || parts[0] != "azure:" || !strings.Contains(parts[2], ".blob.") || parts[3] == "" || parts[4] == "" ||
				e.Folder && !strings.HasSuffix(e.Path, "/") {
				t.Errorf("%+v is of no blob or folder", e)
			}
		}
	})
}
