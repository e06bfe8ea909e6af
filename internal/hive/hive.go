// Package hive reads the key=value folders in which Hive, Spark and their like
// keep the columns that a table is partitioned by. The files lack those columns.
package hive

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/types"
)

const nullValue = "__HIVE_DEFAULT_PARTITION__"

// Partition is what the folders of one file's path say of all its rows.
type Partition struct {
	Folders []Folder // from the outermost in
	// Spelling is how the values are converted.
	Spelling convert.Options
	// Derived says that an unload wrote the file. An unload works its folders
	// out from columns that it also writes, so nothing is lost without them.
	Derived bool
}

// Folder is one key=value, with its escapes taken out.
type Folder struct {
	Key   string
	Value []byte // nil for NULL
}

// unloadedName matches the names that an unload gives to files, here and in Snowflake.
var unloadedName = regexp.MustCompile(`^data(_[0-9a-f-]{36})?_\d+_\d+_\d+(\.|$)`)

// Parse reads a path within a stage. A value in nullIf is NULL.
func Parse(filePath string, nullIf []string, spelling convert.Options) Partition {
	folders, name := path.Split(filePath)
	p := Partition{Spelling: spelling}
	for folder := range strings.SplitSeq(folders, "/") {
		key, value, found := strings.Cut(folder, "=")
		// Writers escape a second equals sign, so a name that has one is of another kind, such as base64.
		if !found || strings.Contains(value, "=") {
			continue
		}
		key, value = unescape(key), unescape(value)
		if types.CheckName(key) != nil {
			continue
		}
		f := Folder{Key: key}
		if value != nullValue && !slices.Contains(nullIf, value) {
			f.Value = []byte(value)
		}
		p.Folders = append(p.Folders, f)
	}
	p.Derived = len(p.Folders) > 0 && unloadedName.MatchString(name)
	return p
}

// unescape keeps text such as "50%", which no writer has escaped, as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// AddTo gives the survey of the partition's file a field for each folder, typed as
// a field of CSV is. A field that the file has in every row needs no folder.
func (p Partition) AddTo(s *infer.Survey) {
	if len(s.Fields) == 0 || s.Documents != "" {
		return
	}
	for _, folder := range p.Folders {
		if own := s.Find(folder.Key); own != nil && own.Present == s.Rows {
			continue
		}
		field := s.Field(folder.Key)
		if field == nil {
			return // the survey has noted that it is over the limit of columns
		}
		field.Untyped()
		field.Present = s.Rows
		if len(folder.Value) > 0 {
			field.Add(convert.NewClassifier(p.Spelling, folder.Key).Field(folder.Value), folder.Value)
		}
	}
}
