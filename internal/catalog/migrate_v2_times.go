package catalog

import "encoding/json"

// markVersion1Columns gives a time its precision in full. Version 1 wrote none for 9,
// which was its default, and none now means 6. The column may have been declared
// either way, so it keeps the 9, and a mark by which both declarations match.
func markVersion1Columns(t tx) error {
	return rewriteDefinitions(t, "table", func(definition jsonObject) (err error) {
		var columns []jsonObject
		if err := json.Unmarshal(definition["columns"], &columns); err != nil {
			return err
		}
		for _, column := range columns {
			column["fromVersion1"] = json.RawMessage("true")
			switch name := string(column["type"]); name {
			case `"TIME"`, `"TIMESTAMP_NTZ"`, `"TIMESTAMP_LTZ"`, `"TIMESTAMP_TZ"`:
				column["type"] = json.RawMessage(name[:len(name)-1] + `(9)"`)
			}
		}
		definition["columns"], err = json.Marshal(columns)
		return err
	})
}

// keepEpochsOfStatements lets a pipe that a statement made go on reading every
// integer as time since 1970. It follows renamePipeSettings.
func keepEpochsOfStatements(t tx) error {
	return rewriteDefinitions(t, "pipe", func(definition jsonObject) (err error) {
		var properties map[string]string
		if stored, has := definition["properties"]; has {
			if err := json.Unmarshal(stored, &properties); err != nil {
				return err
			}
		}
		if properties["COPY"] == "" {
			return nil
		}
		var settings map[string]jsonObject
		if err := json.Unmarshal(definition["settings"], &settings); err != nil {
			return err
		}
		settings["copy"]["anyEpoch"] = json.RawMessage("true")
		definition["settings"], err = json.Marshal(settings)
		return err
	})
}
