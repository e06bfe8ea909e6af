package iceberg_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	ice "github.com/apache/iceberg-go"
	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/test/laketest"
)

// restServer puts as much of the REST protocol as publishing needs in front of a SQL
// catalog, and is as strict about commits as Java's library.
type restServer struct {
	t      testing.TB
	behind icecatalog.Catalog
	// confinesTables allows a table only within its namespace's location, as Polaris does by default.
	confinesTables atomic.Bool
	refusesCommits atomic.Bool
}

type request struct {
	*http.Request `json:"-"`
	Namespace     []string
	Name          string
	Location      string
	Schema        *ice.Schema
	Properties    ice.Properties
	Requirements  icetable.Requirements
	Updates       json.RawMessage
}

func (r request) table() icetable.Identifier { return append(r.Namespace, r.Name) }

type reply map[string]any

var (
	errBadRequest = errors.New("bad request")
	errForbidden  = errors.New("ForbiddenException")
)

// restCatalog returns a client of a new restServer.
func restCatalog(t testing.TB) icecatalog.Catalog {
	t.Helper()
	return (&restServer{t: t, behind: sqlCatalog(t)}).start()
}

func (s *restServer) start() icecatalog.Catalog {
	s.t.Helper()
	const tables = "/v1/namespaces/{namespace}/tables"
	mux := http.NewServeMux()
	mux.Handle("GET /v1/config", s.handler(func(request) (reply, error) { return reply{}, nil }))
	mux.Handle("POST /v1/namespaces", s.handler(s.createNamespace))
	mux.Handle("GET /v1/namespaces/{namespace}", s.handler(s.loadNamespace))
	mux.Handle("POST "+tables, s.handler(s.createTable))
	mux.Handle("GET "+tables+"/{table}", s.handler(s.loadTable))
	mux.Handle("POST "+tables+"/{table}", s.handler(s.commit))
	mux.Handle("DELETE "+tables+"/{table}", s.handler(s.dropTable))
	server := httptest.NewServer(mux)
	s.t.Cleanup(server.Close)
	client, err := rest.NewCatalog(s.t.Context(), "main", server.URL)
	laketest.Check(s.t, err)
	return client
}

func (s *restServer) handler(serve func(request) (reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r := request{Request: raw, Namespace: strings.Split(raw.PathValue("namespace"), "\x1f"), Name: raw.PathValue("table")}
		if raw.Method == http.MethodPost {
			if err := json.NewDecoder(raw.Body).Decode(&r); err != nil {
				s.t.Error(err)
			}
		}
		body, err := serve(r)
		if err != nil {
			w.WriteHeader(statusOf(err))
			body = reply{"error": reply{"message": err.Error(), "code": statusOf(err)}}
		} else if body == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		_ = json.NewEncoder(w).Encode(body) // some replies can have no body
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, icecatalog.ErrNoSuchTable), errors.Is(err, icecatalog.ErrNoSuchNamespace):
		return http.StatusNotFound
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, errForbidden):
		return http.StatusForbidden
	default:
		return http.StatusConflict
	}
}

func (s *restServer) createNamespace(r request) (reply, error) {
	return reply{}, s.behind.CreateNamespace(r.Context(), r.Namespace, nil)
}

func (s *restServer) loadNamespace(r request) (reply, error) {
	return reply{}, laketest.Err(s.behind.LoadNamespaceProperties(r.Context(), r.Namespace))
}

func (s *restServer) createTable(r request) (reply, error) {
	if s.confinesTables.Load() && !strings.HasPrefix(r.Location, "/warehouse/"+strings.Join(r.Namespace, "/")+"/") {
		return nil, fmt.Errorf("%w: Invalid locations '[%s]' for identifier '%s'", errForbidden, r.Location, r.Name)
	}
	return loaded(s.behind.CreateTable(r.Context(), r.table(), r.Schema,
		icecatalog.WithLocation(r.Location), icecatalog.WithProperties(r.Properties)))
}

func (s *restServer) loadTable(r request) (reply, error) {
	return loaded(s.behind.LoadTable(r.Context(), r.table()))
}

func loaded(found *icetable.Table, err error) (reply, error) {
	if err != nil {
		return nil, err
	}
	return reply{"metadata-location": found.MetadataLocation(), "metadata": found.Metadata()}, nil
}

func (s *restServer) dropTable(r request) (reply, error) {
	return nil, s.behind.DropTable(r.Context(), r.table())
}

func (s *restServer) commit(r request) (reply, error) {
	if s.refusesCommits.Load() {
		return nil, errBadRequest
	}
	base, err := s.behind.LoadTable(r.Context(), r.table())
	if err != nil {
		return nil, err
	}
	var sent []sentUpdate
	var updates icetable.Updates
	if err := errors.Join(json.Unmarshal(r.Updates, &sent), json.Unmarshal(r.Updates, &updates)); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	if err := checkAsJavaDoes(base.Metadata(), sent); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	metadata, location, err := s.behind.CommitTable(r.Context(), r.table(), r.Requirements, updates)
	return reply{"metadata-location": location, "metadata": metadata}, err
}
