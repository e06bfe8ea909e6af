package pipe

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// How one process learns what another sees.
//
// Functions, backends, credentials and event sources are given to each process. A process
// that lacks one cannot resolve the pipes that need it, but that says nothing of the
// service that loads them. Nor does the catalog show, by itself, that the service lacks
// one, or that no service is running.
//
// So a process in Run reports its presence, with whatever keeps it from working each pipe.
// The report is kept under the worker's own name, and ends when Run does or, after a crash,
// when it is not renewed. Only a status reads it. Every worker still decides for itself
// whether it can load, so one worker's settings never stop another.

// defaultPresenceTime is how long a dead worker seems alive, in a catalog that has no leases to go by.
const defaultPresenceTime = 30 * time.Second

// presence is one Run's report.
type presence struct {
	engine  *engine
	lasting time.Duration

	roster    *roster
	pipes     map[string]*Pipe // those of the roster, by id
	reported  map[string]catalog.WorkerReport
	renewedAt time.Time
}

// keepReporting costs one write for each renewal or change, and no query for a pipe that is idle and well.
func (e *engine) keepReporting(ctx context.Context) {
	if e.lake.IsInMemory() {
		return // no other process can look
	}
	p := &presence{engine: e, lasting: cmp.Or(e.lake.Catalog.LeaseTime(), defaultPresenceTime)}
	defer p.withdraw(ctx)
	for {
		if err := p.update(ctx); err != nil {
			warnUnlessDone(ctx, e.lake, "other processes were not told that this one runs the pipes", "error", err)
		}
		if !wake.Sleep(ctx, nil, min(wake.Tick, p.lasting/3)) {
			return
		}
	}
}

func (p *presence) update(ctx context.Context) error {
	isDue := time.Since(p.renewedAt) >= p.lasting/3
	current, err := p.latestRoster(ctx)
	if err != nil {
		return err
	}
	if isDue || current != p.roster {
		p.resolvePipes(ctx, current)
	}
	reports := map[string]catalog.WorkerReport{}
	for id, pipe := range p.pipes {
		if report := pipe.ownReport(); report != (catalog.WorkerReport{PipeVersion: pipe.stored.Version}) {
			reports[id] = report
		}
	}
	if !isDue && maps.Equal(reports, p.reported) {
		return nil
	}
	if err := p.engine.lake.Catalog.ReportWorker(ctx, p.engine.workerID, p.lasting, reports); err != nil {
		return err
	}
	p.reported = reports
	p.renewedAt = time.Now()
	return nil
}

// latestRoster needs a query only at the start, since the scheduler keeps the roster current.
func (p *presence) latestRoster(ctx context.Context) (*roster, error) {
	if p.roster == nil {
		return p.engine.currentRoster(ctx)
	}
	return p.engine.roster.Load(), nil
}

// resolvePipes tries each pipe that is new, changed or halted. The dispatcher tries a
// pipe only once it has files, and so finds the halts that come later.
func (p *presence) resolvePipes(ctx context.Context, current *roster) {
	former := p.pipes
	p.roster = current
	p.pipes = make(map[string]*Pipe, len(current.pipes))
	for _, entry := range current.pipes {
		pipe := former[entry.stored.ID]
		isNew := pipe == nil || pipe.stored.Version != entry.stored.Version
		if isNew {
			pipe = p.engine.handle(entry.stored)
		}
		p.pipes[entry.stored.ID] = pipe
		if isNew || pipe.ownReport().State != "" {
			_, _ = pipe.resolve(ctx) // it notes a halt, and the dispatcher logs any other failure
		}
	}
}

func (p *presence) withdraw(ctx context.Context) {
	if p.renewedAt.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = p.engine.lake.Catalog.ReportWorker(ctx, p.engine.workerID, 0, nil) // else the report expires
}

// ownReport is what this process has last seen of the pipe.
func (p *Pipe) ownReport() catalog.WorkerReport {
	report := reportOf(p.activity.halted.Load())
	report.PipeVersion = p.stored.Version
	report.WaitingForMemory = p.activity.memoryWaits.Load() > 0
	if source := p.engine.sourceOf(p.stored.Definition); source != nil {
		var events Status
		source.stats.addTo(&events)
		report.EventError = events.EventError
	}
	return report
}

// reportOf takes a halt, or nil. A pause is left out, since the catalog shows that.
func reportOf(halted *haltError) catalog.WorkerReport {
	if halted == nil || halted.state == Paused {
		return catalog.WorkerReport{}
	}
	return catalog.WorkerReport{State: string(halted.state), Cause: halted.cause.Error(), IsLocal: halted.isLocal()}
}
