package load

import (
	"regexp"
	"slices"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// A load's rejects are redacted before anything keeps or reports them, so reject
// files, load records, channel statuses, notifications and logs need no rule of
// their own. What is only returned to a caller, by a validation or by a load that
// aborts, stays whole.

const redactedMessage = "the cause and the record are not kept, since the table has RedactRejects"

// redact leaves only the place and the code of a reject, if the table asks for that.
func (p *Plan) redact(r parse.Reject) parse.Reject {
	if p.state.Definition.RedactRejects {
		r.Message, r.Record = redactedMessage, ""
	}
	return r
}

// quotedText matches what types.Quote writes.
var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redactWarnings takes out what warnings quote of a file, such as a line that was
// skipped, if the table asks for that. The names of columns stay.
func (p *Plan) redactWarnings(warnings []string) []string {
	if !p.state.Definition.RedactRejects {
		return warnings
	}
	hide := func(quoted string) string {
		if slices.ContainsFunc(p.columns, func(c types.Column) bool { return types.Quote(c.Name) == quoted }) {
			return quoted
		}
		return "(redacted)"
	}
	var redacted []string
	for _, warning := range warnings {
		redacted = append(redacted, quotedText.ReplaceAllStringFunc(warning, hide))
	}
	return redacted
}
