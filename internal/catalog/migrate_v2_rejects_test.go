package catalog

import "testing"

func TestErrorLoggingOfVersion1TakesEffect(t *testing.T) {
	c, table := openTable(t)
	for properties, want := range map[string]bool{
		`{"ERROR_LOGGING":"FALSE"}`:             true,
		`{"ERROR_LOGGING":"TRUE"}`:              false,
		`{"COMMENT":"'ERROR_LOGGING = FALSE'"}`: false,
	} {
		definition := `{"columns":[],"lastColumnId":0,"compression":"SNAPPY","targetFileSize":9007199254740993,"properties":` + properties + `}`
		check(t, c.write(t.Context(), func(t tx) error {
			if err := t.exec(`UPDATE objects SET body = $2 WHERE id = $1`, table.ID, definition); err != nil {
				return err
			}
			return addRedactRejects(t)
		}))
		state, err := c.State(t.Context(), table)
		check(t, err)
		if d := state.Definition; d.RedactRejects != want || d.TargetFileSize != 9007199254740993 || len(d.Properties) != 1 {
			t.Errorf("%s became %+v", properties, d)
		}
	}
}
