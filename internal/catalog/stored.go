package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Decode reads stored JSON into a value. A field that the value lacks is
// ErrNewerFormat: a later release gave it a meaning, which this release would
// ignore, and would erase at its next change. The known fields are read even then.
func Decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	// Package json has no type for this error.
	if field, isUnknown := strings.CutPrefix(err.Error(), "json: unknown field "); isUnknown {
		return Unknown("field " + field)
	}
	return err
}

// Unknown refuses something stored, such as a field or a code, that this release does not know.
func Unknown(what string) error {
	return fmt.Errorf("%w: this release does not know the %s", ErrNewerFormat, what)
}

func (o *Object[D]) decode(definition []byte) error {
	if err := Decode(definition, &o.Definition); err != nil {
		return fmt.Errorf("%s %q: %w", o.Definition.kind(), o.Name, err)
	}
	return nil
}
