package catalog

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Format version 1 stored a pipe under the names of Go fields and types, and the
// reason for a skip as its sentence. These steps give both the names and codes of
// version 2. They work on the JSON itself, since the Go types will move on.

// jsonObject leaves its values as they were written, so that no number is rounded.
type jsonObject map[string]json.RawMessage

// rewriteDefinitions passes the definition of each object of a kind through a change.
func rewriteDefinitions(t tx, kind string, change func(jsonObject) error) error {
	type row struct{ id, name, definition string }
	scan := func(s scanner) (r row, err error) {
		err = s.Scan(&r.id, &r.name, &r.definition)
		return r, err
	}
	rows, err := collect(t, scan, `SELECT id, name, body FROM objects WHERE kind = $1`, kind)
	if err != nil {
		return err
	}
	for _, r := range rows {
		var definition jsonObject
		if err := json.Unmarshal([]byte(r.definition), &definition); err != nil {
			return fmt.Errorf("%s %q: %w", kind, r.name, err)
		}
		if err := change(definition); err != nil {
			return fmt.Errorf("%s %q: %w", kind, r.name, err)
		}
		text, err := json.Marshal(definition)
		if err != nil {
			return err
		}
		if err := t.exec(`UPDATE objects SET body = $2 WHERE id = $1`, r.id, string(text)); err != nil {
			return err
		}
	}
	return nil
}

func renamePipeSettings(t tx) error {
	return rewriteDefinitions(t, "pipe", func(definition jsonObject) error {
		var old struct {
			Copy, Options, FormatOptions jsonObject
			FormatName                   string
		}
		if err := json.Unmarshal(definition["settings"], &old); err != nil {
			return err
		}
		// Version 1 stored why a pipe could not run, as one process saw it.
		delete(definition, "stop")
		isStreaming := string(definition["location"]) == `""`

		load := withVersion2Names(old.Copy)
		options := withVersion2Names(old.Options)
		delete(load, "files") // a pipe could have an empty list, and no other
		matchCodes := map[string]string{"1": `"position"`, "2": `"name"`, "3": `"exactName"`}
		if number, isSet := load["match"]; isSet {
			load["match"] = json.RawMessage(matchCodes[string(number)])
		}
		settings := map[string]any{"copy": load, "options": options}
		if !isStreaming {
			settings["format"] = map[string]jsonObject{strings.ToLower(old.FormatName): withVersion2Names(old.FormatOptions)}
		}

		var err error
		definition["settings"], err = json.Marshal(settings)
		return err
	})
}

// withVersion2Names drops the fields that are zero, and starts the other names in lower case.
func withVersion2Names(fields jsonObject) jsonObject {
	durations := map[string]string{
		"Poll": "pollNanos", "Reconcile": "reconcileNanos", "Settle": "settleNanos", "Retention": "loadRetentionNanos",
	}
	renamed := jsonObject{}
	for name, value := range fields {
		switch string(value) {
		case `null`, `false`, `0`, `""`:
			continue
		}
		if withUnit, isDuration := durations[name]; isDuration {
			renamed[withUnit] = value
			continue
		}
		renamed[strings.ToLower(name[:1])+name[1:]] = value
	}
	return renamed
}

// codeSkipReasons covers the two reasons that version 1 recorded. The others
// appeared only in results.
func codeSkipReasons(t tx) error {
	codes := map[string]string{
		"other content was taken under the same name":    "name_taken",
		"the same content was loaded under another name": "same_content",
	}
	for sentence, code := range codes {
		// Within a JSON string the quotes would be escaped, so only the field matches.
		old := `"reason":` + strconv.Quote(sentence)
		coded := `"reason":` + strconv.Quote(code)
		const replace = `UPDATE file_loads SET details = REPLACE(details, $1, $2) WHERE status = 'LOAD_SKIPPED'`
		if err := t.exec(replace, old, coded); err != nil {
			return err
		}
	}
	return nil
}

// keepTemporaryObjects takes the label off what version 1 called temporary. Those
// objects were permanent in all but name, and stay so.
func keepTemporaryObjects(t tx) error {
	unlabel := func(definition jsonObject) (err error) {
		if definition["properties"] == nil {
			return nil
		}
		var properties map[string]string
		if err := json.Unmarshal(definition["properties"], &properties); err != nil {
			return err
		}
		delete(properties, "TEMPORARY")
		if properties["KIND"] == "TEMPORARY" {
			delete(properties, "KIND")
		}
		definition["properties"], err = json.Marshal(properties)
		return err
	}
	if err := rewriteDefinitions(t, "table", unlabel); err != nil {
		return err
	}
	return rewriteDefinitions(t, "stage", unlabel)
}
