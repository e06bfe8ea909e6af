package datafile

import "strings"

// The endings of the names of a table's files.
const (
	Ending = ".parquet"
	// KeyedEnding is that of a keyed table's data file, which has an index beside it.
	KeyedEnding = ".keyed" + Ending
	// TombstonesEnding is that of an index of deleted keys, which belongs to no data file.
	TombstonesEnding = ".tombstones"

	indexEnding = ".keys"
)

// IsParquet is false for an index of either kind.
func IsParquet(path string) bool {
	return !strings.HasSuffix(path, TombstonesEnding) && !strings.HasSuffix(path, indexEnding)
}

// IndexOf returns the path of a data file's index, if the file is a keyed table's.
func IndexOf(path string) (index string, hasIndex bool) {
	stem, hasIndex := strings.CutSuffix(path, KeyedEnding)
	return stem + indexEnding, hasIndex
}

// OwnerOf returns the path of the data file that an index is of. Any other file is its own owner.
func OwnerOf(path string) string {
	if stem, isIndex := strings.CutSuffix(path, indexEnding); isIndex {
		return stem + KeyedEnding
	}
	return path
}
