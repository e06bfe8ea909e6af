package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// The flags of SYSTEM$PIPE_FORCE_RESUME.
const (
	stalenessOverride = "STALENESS_CHECK_OVERRIDE"
	ownershipOverride = "OWNERSHIP_TRANSFER_CHECK_OVERRIDE"
)

// systemCall works out a function of the session or the lake, such as
// SYSTEM$PIPE_STATUS, as a literal. It returns nil for any other node.
func (s *Session) systemCall(ctx context.Context, n *syntax.Node) (*syntax.Node, error) {
	if n.Op != syntax.Apply {
		return nil, nil
	}
	var text string
	var err error
	switch n.Name {
	case "SYSTEM$PIPE_STATUS":
		text, err = s.callPipeStatus(ctx, n)
	case "SYSTEM$PIPE_FORCE_RESUME":
		text, err = s.callForceResume(ctx, n)
	case "SYSTEM$GET_ICEBERG_TABLE_INFORMATION":
		text, err = s.callIcebergInformation(ctx, n)
	case "GET_DDL":
		text, err = s.callGetDDL(ctx, n)
	case "LAST_QUERY_ID":
		text, err = s.callLastQueryID(ctx, n)
	case "CURRENT_DATABASE":
		text, err = s.callCurrent(ctx, n, catalog.Name{Database: s.database})
	case "CURRENT_SCHEMA":
		text, err = s.callCurrent(ctx, n, catalog.Name{Database: s.database, Schema: s.schema})
	case "CURRENT_ROLE", "CURRENT_USER", "CURRENT_WAREHOUSE", "CURRENT_ACCOUNT", "CURRENT_REGION", "CURRENT_VERSION":
		s.notice("%s has no meaning here, and is NULL", n.Name)
		_, err = s.argumentsOf(ctx, n, 0)
	default:
		if strings.HasPrefix(n.Name, "SYSTEM$") {
			return nil, n.Unsupported(n.Name)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	literal := syntax.Text(text)
	literal.Place, literal.Value.Null = n.Place, text == ""
	return literal, nil
}

// callCurrent is empty once the database or schema has been dropped.
func (s *Session) callCurrent(ctx context.Context, n *syntax.Node, name catalog.Name) (string, error) {
	if _, err := s.argumentsOf(ctx, n, 0); err != nil {
		return "", err
	}
	err := s.requireSchema(ctx, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return "", nil
	}
	return cmp.Or(name.Schema, name.Database), err
}

func (s *Session) callPipeStatus(ctx context.Context, n *syntax.Node) (string, error) {
	a, err := s.argumentsOf(ctx, n, 1, "PIPE_NAME")
	if err != nil {
		return "", err
	}
	name := a.quotedName("PIPE_NAME")
	if a.err != nil {
		return "", a.err
	}
	return s.pipeStatusText(ctx, name)
}

// quotedName must be a string, since a bare word in a SELECT would be a column.
func (a *callArguments) quotedName(argument string) catalog.Name {
	if a.given[argument].Op == syntax.Column {
		a.refuse(argument, "a constant string")
	}
	return a.object(argument)
}

func (s *Session) pipeStatusText(ctx context.Context, name catalog.Name) (string, error) {
	status, err := s.pipeStatus(ctx, name)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(status)
	return string(text), err
}

// callForceResume returns the status afterwards.
func (s *Session) callForceResume(ctx context.Context, n *syntax.Node) (string, error) {
	a, err := s.argumentsOf(ctx, n, 1, "PIPE_NAME", "FLAGS")
	if err != nil {
		return "", err
	}
	name, force := a.quotedName("PIPE_NAME"), false
	for flag := range strings.SplitSeq(strings.ToUpper(a.text("FLAGS")), ",") {
		switch strings.TrimSpace(flag) {
		case stalenessOverride:
			force = true
		case ownershipOverride:
			s.notice("%s has no meaning here, and does nothing", ownershipOverride)
		case "":
		default:
			a.refuse("FLAGS", stalenessOverride+", "+ownershipOverride+", or both with a comma between")
		}
	}
	if a.err != nil {
		return "", a.err
	}
	p, err := s.db.Pipe(ctx, name.Full())
	if err == nil && force {
		err = p.ForceResume(ctx)
	} else if err == nil {
		err = adviseOnStale(p.Resume(ctx), name)
	}
	if err != nil {
		return "", err
	}
	return s.pipeStatusText(ctx, name)
}
