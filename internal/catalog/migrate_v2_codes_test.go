package catalog

import (
	"testing"
	"time"
)

func TestAPipeOfVersion1LosesItsEmptyListOfFiles(t *testing.T) {
	const (
		stored = `{"location":"s3://b/","settings":{"Copy":{"Into":"t","From":"s","Files":[],"OnError":"SKIP_FILE"},` +
			`"Options":{},"FormatName":"CSV","FormatOptions":{"NullIf":[]}}}`
		want = `{"copy":{"from":"s","into":"t","onError":"SKIP_FILE"},"format":{"csv":{"nullIf":[]}},"options":{}}`
	)
	c, _ := openTable(t)
	name := Name{Database: DefaultDatabase, Schema: DefaultSchema, Object: "p"}
	pipe, err := c.CreatePipe(t.Context(), Creation{Name: name, Time: time.Now()}, PipeEdit{})
	check(t, err)
	check(t, c.write(t.Context(), func(t tx) error {
		if err := t.exec(`UPDATE objects SET body = $2 WHERE id = $1`, pipe.ID, stored); err != nil {
			return err
		}
		return renamePipeSettings(t)
	}))
	state, err := c.PipeState(t.Context(), pipe)
	check(t, err)
	if got := string(state.Definition.Settings); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
