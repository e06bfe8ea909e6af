package format

import (
	"cmp"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/hive"
)

// PartitionOf returns what a format makes of the folders of a path within a
// stage. Only [Auto] reads them.
func (inside) PartitionOf(f Format, path string) hive.Partition {
	f, _ = byValue(f) // a nil pointer is refused where the format is compiled
	a, isAuto := f.(Auto)
	if !isAuto {
		return hive.Partition{}
	}
	return hive.Parse(path, a.NullIf, convert.Options{DateOrder: string(cmp.Or(a.DateOrder, EitherOrder))})
}

// AddFolders gives the schema of one staged file the columns that its folders name.
func (in inside) AddFolders(s *Schema, f Format, path string) {
	in.PartitionOf(f, path).AddTo(&s.survey)
}
