package raw_test

import (
	"reflect"
	"testing"

	"github.com/penstock/penstock/internal/raw"
)

func TestAColumnReadsOnlyWhatItsPathLeadsTo(t *testing.T) {
	type count int32
	type inner struct {
		_ byte
		N *count
	}
	type outer struct {
		_     string
		Inner *inner
	}
	rows := raw.SliceOf([]*outer{{Inner: &inner{N: new(count(7))}}, {Inner: &inner{}}, {}, nil})
	path := raw.PathTo(reflect.TypeFor[*outer](), []int{1, 1})
	counts := raw.ColumnOf[int32](rows, path)
	if *counts.At(0) != 7 || counts.At(1) != nil || counts.At(2) != nil || counts.At(3) != nil {
		t.Error("the column has other values")
	}
	for name, misuse := range map[string]func(){
		"another type of field": func() { raw.ColumnOf[int64](rows, path) },
		"another type of row":   func() { raw.ColumnOf[int32](raw.SliceOf([]outer{{}}), path) },
		"an index past the end": func() { counts.At(4) },
		"an index below zero":   func() { counts.At(-1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was allowed")
				}
			}()
			misuse()
		})
	}
}
