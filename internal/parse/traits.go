package parse

import (
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/hive"
)

// RecordShape is how a format's records reach expressions.
type RecordShape int

// The shapes.
const (
	TextFields   RecordShape = iota // $n is a field of text
	WholeValue                      // $1 is JSON
	ValueByKey                      // as WholeValue, but the parser reads only the keys that are used
	ValueByPath                     // as WholeValue, but the parser finds the paths as it validates
	VaryingShape                    // it depends on what each file is found to be
)

// Traits are what a load must know of a format and its options, beside how to parse it.
type Traits struct {
	Shape RecordShape
	// Spelling is how dates, numbers and bytes are written in text that the parser
	// does not convert itself: the input of an expression, or a folder's name.
	Spelling convert.Options
	// SpelledColumns are the names in the options ColumnDateOrder and ColumnNumbers.
	SpelledColumns []string
	// ReadsFolders says that the key=value folders of a file's path are fields of its records.
	ReadsFolders bool
	// NullFolders are the values that stand for NULL in such a folder.
	NullFolders []string
}

// PartitionOf returns what the format makes of the folders of a path within a stage.
func (t Traits) PartitionOf(path string) hive.Partition {
	if !t.ReadsFolders {
		return hive.Partition{}
	}
	return hive.Parse(path, t.NullFolders, t.Spelling)
}
