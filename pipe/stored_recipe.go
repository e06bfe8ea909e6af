package pipe

import (
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/stage"
)

// storedRecipe is the stored form of a load.Recipe, with the Copy that it belongs to.
type storedRecipe struct {
	// Method is a storedMethod. It stays text, so that like files are known by equal text.
	Method   json.RawMessage `json:"method"`
	Header   string          `json:"header,omitzero"`
	Size     int64           `json:"size"`
	Modified time.Time       `json:"modified"`
	Digest   string          `json:"digest"`
}

type storedMethod struct {
	Settings  json.RawMessage `json:"settings"`
	Format    storedFormat    `json:"format"`
	Fields    []string        `json:"fields,omitzero"`
	NeedsFile bool            `json:"needsFile,omitzero"`
}

// encodeRecipe returns nil if an option or the header is no text, which JSON would change.
func (c Copy) encodeRecipe(r load.Recipe) ([]byte, error) {
	if c.Format != nil {
		c.Format = formatValue(c.Format)
	}
	if access.IsURL(c.From) {
		c.From = r.Location // which has no secret
	}
	// A replay selects no files.
	c.Prefix = ""
	c.Pattern = ""
	c.Files = nil
	s := settings{Copy: c}
	if isText := s.checkUTF8() == nil && utf8.ValidString(r.Header); !isText {
		return nil, nil
	}
	encodedSettings, err := s.encode()
	if err != nil {
		return nil, err
	}
	f, err := storeFormat(r.Format)
	if err != nil {
		return nil, err
	}
	method, err := json.Marshal(storedMethod{Settings: encodedSettings, Format: f, Fields: r.Fields, NeedsFile: r.NeedsFile})
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedRecipe{Method: method, Header: r.Header, Size: r.File.Size, Modified: r.File.Modified.UTC(), Digest: r.File.Digest})
}

func (r storedRecipe) file(path string) load.File {
	return load.File{File: stage.File{Path: path, Size: r.Size, Modified: r.Modified}, Digest: r.Digest}
}

func decodeMethod(text []byte) (Copy, load.Method, error) {
	var stored storedMethod
	if err := catalog.Decode(text, &stored); err != nil {
		return Copy{}, load.Method{}, err
	}
	s, err := parseSettings(stored.Settings)
	return s.Copy, load.Method{Format: stored.Format.format(), Fields: stored.Fields, NeedsFile: stored.NeedsFile}, err
}
