package pipe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
)

// State is whether a pipe can work, in Snowflake's words. A stopped or stalled
// pipe keeps its queue, and goes on by itself once the cause is mended.
type State string

// The states.
const (
	Running State = "RUNNING" // or idle, or waiting for Run or Drain
	Paused  State = "PAUSED"

	StoppedMissingTable State = "STOPPED_MISSING_TABLE"
	StoppedStageDropped State = "STOPPED_STAGE_DROPPED"
	// StoppedStageAltered means that the stage was made again somewhere else.
	// Alter follows it there.
	StoppedStageAltered State = "STOPPED_STAGE_ALTERED"
	// StoppedFormatDropped means that the named file format of a pipe's statement is gone.
	StoppedFormatDropped State = "STOPPED_FILE_FORMAT_DROPPED"
	// StoppedEventSourceMissing means that the DB was opened without the pipe's
	// event source, or that the integration of its statement is gone.
	StoppedEventSourceMissing State = "STOPPED_NOTIFICATION_INTEGRATION_DROPPED"

	StalledInitialization State = "STALLED_INITIALIZATION_ERROR" // the stage cannot be opened
	StalledCompilation    State = "STALLED_COMPILATION_ERROR"    // the Copy no longer fits the table
	// In these two, what failed is retried with backoff, and other files may be loading.
	StalledPermission State = "STALLED_STAGE_PERMISSION_ERROR"
	StalledExecution  State = "STALLED_EXECUTION_ERROR"
)

// Status is a pipe's state and backlog. As JSON it has the keys of Snowflake's
// SYSTEM$PIPE_STATUS, and a few more at the end. What does not apply is zero.
type Status struct {
	State             State     `json:"executionState"`
	Pending           int64     `json:"pendingFileCount"`
	OldestPendingPath string    `json:"oldestPendingFilePath,omitzero"`
	OldestPendingTime time.Time `json:"oldestFileTimestamp,omitzero"`
	LastIngestedPath  string    `json:"lastIngestedFilePath,omitzero"`
	LastIngestedTime  time.Time `json:"lastIngestedTimestamp,omitzero"`

	// Error says why the pipe is stopped, or cannot start on its files.
	Error     string    `json:"error,omitzero"`
	ErrorTime time.Time `json:"lastPipeErrorTimestamp,omitzero"`
	// Fault is the latest failure of storage while loading, even if it has passed.
	Fault     string    `json:"fault,omitzero"`
	FaultTime time.Time `json:"lastPipeFaultTimestamp,omitzero"`

	// EventSource is its name, its queue's address, or "watch" or "poll". The four fields after it
	// are as this process has seen them.
	EventSource      string    `json:"notificationChannelName,omitzero"`
	EventBacklog     int       `json:"numOutstandingMessagesOnChannel,omitzero"`
	LastPulledTime   time.Time `json:"lastPulledFromChannelTimestamp,omitzero"`
	LastReceivedTime time.Time `json:"lastReceivedMessageTimestamp,omitzero"`
	Unreadable       int64     `json:"unreadableMessageCount,omitzero"`
	// LastForwardedPath is the latest event with the pipe's prefix, before Pattern.
	LastForwardedPath string    `json:"lastForwardedFilePath,omitzero"`
	LastForwardedTime time.Time `json:"lastForwardedMessageTimestamp,omitzero"`
	// EventError is why events or listings are failing now.
	EventError     string    `json:"channelErrorMessage,omitzero"`
	EventErrorTime time.Time `json:"lastErrorRecordTimestamp,omitzero"`

	// Stale says that the pipe has been paused for over 14 days.
	Stale bool `json:"stale,omitzero"`
	// LostEvents counts the files that a reconcile found before any event did.
	LostEvents int64 `json:"lostEventCount,omitzero"`
	// Missing counts the files given to InsertFiles that are still looked for.
	Missing int64 `json:"missingFileCount,omitzero"`
	// Undelivered counts the notifications that no OnPipeError has accepted.
	Undelivered int64 `json:"undeliveredNotificationCount,omitzero"`
	// WaitingForMemory says that a batch is waiting for room in its DB's MemoryLimit.
	WaitingForMemory bool `json:"waitingForMemory,omitzero"`
	// Workers counts the processes that are in Run and can load the pipe's files.
	// A process that dies is counted for up to 30 seconds more, or for its Lease.
	Workers int `json:"workerCount,omitzero"`
	// Unattended says that files wait in a pipe that could load them, and that no process is in Run.
	Unattended bool `json:"unattended,omitzero"`
	// Upserts say what the pipe's files have done to a keyed table, since the pipe was made or replaced.
	Upserts loadmeta.Upserts `json:"upserts,omitzero"`
}

// Status returns the pipe's status now.
//
// A pipe may need a function, a backend, credentials or an event source that only some
// processes have. While any process is in Run, the state is the same in all: the pipe is
// stalled or stopped only if none of those can load it. While no process is in Run, a DB
// reports what it lacks itself, unless it is read-only.
func (p *Pipe) Status(ctx context.Context) (Status, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return Status{}, err
	}
	backlog, err := s.lake.Catalog.Backlog(ctx, s.state.Pipe)
	if err != nil {
		return Status{}, p.wrap(fmt.Errorf("read the backlog: %w", err))
	}
	upserts, err := s.lake.Catalog.PipeUpserts(ctx, s.state.Pipe)
	if err != nil {
		return Status{}, p.wrap(fmt.Errorf("read the counts of upserts: %w", err))
	}
	loading := s.state.Faults[catalog.Loading]
	status := Status{
		State:             s.stateOfFaults(),
		Pending:           backlog.Pending,
		OldestPendingPath: backlog.Oldest.Path,
		OldestPendingTime: backlog.Oldest.QueuedAt,
		LastIngestedPath:  s.state.IngestedPath,
		LastIngestedTime:  s.state.IngestedAt,
		Fault:             loading.Message,
		FaultTime:         loading.Time,
		EventSource:       s.eventSourceName(ctx),
		LastForwardedPath: s.state.ForwardedPath,
		LastForwardedTime: s.state.ForwardedAt,
		Stale:             s.isStale(),
		LostEvents:        s.state.LostEvents,
		Missing:           backlog.Missing,
		Undelivered:       backlog.Notices,
		WaitingForMemory:  s.activity.memoryWaits.Load() > 0,
		Upserts:           loadmeta.Upserts(upserts),
	}
	if collecting := s.state.Faults[catalog.Collecting]; collecting.Active {
		status.EventError = collecting.Message
		status.EventErrorTime = collecting.Time
	}
	// A failure that this process has just seen takes the place of the stored one.
	s.eventStats().addTo(&status)

	if err := s.addWorkers(ctx, &status); err != nil {
		return Status{}, p.wrap(err)
	}
	isWaiting := status.Pending > 0 && status.State != Paused && status.Error == ""
	status.Unattended = isWaiting && status.Workers == 0 && s.activity.countClaimed() == 0
	return status, nil
}

// addWorkers adds who can load the pipe, or why no process can.
func (s *pipeSnapshot) addWorkers(ctx context.Context, status *Status) error {
	local, shared, err := s.findHalts(ctx)
	if err != nil {
		return err
	}
	workers, err := s.workerReports(ctx, local)
	if err != nil {
		return err
	}
	for _, worker := range workers {
		if worker.State == "" {
			status.Workers++
		}
		if status.EventError == "" && worker.EventError != "" {
			status.EventError = worker.EventError
			status.EventErrorTime = s.lake.Now()
		}
		status.WaitingForMemory = status.WaitingForMemory || worker.WaitingForMemory
	}

	var halt catalog.WorkerReport
	switch {
	case shared != nil && shared.state != Paused:
		halt = reportOf(shared)
		status.Workers = 0
	case len(workers) > 0 && status.Workers == 0:
		halt = workers[0]
	case len(workers) == 0 && !s.lake.ReadOnly:
		halt = reportOf(local)
	}
	switch {
	case halt.State != "":
		status.State = State(halt.State)
		status.Error = halt.Cause
		status.ErrorTime = s.lake.Now()
	case s.isPaused():
		status.State = Paused
	}
	return nil
}

// workerReports returns a report from each process that is in Run, given the halt that is this process's alone.
func (s *pipeSnapshot) workerReports(ctx context.Context, local *haltError) ([]catalog.WorkerReport, error) {
	if s.copy.isStreaming() {
		return nil, nil // channels load it, with no Run
	}
	reports, err := s.lake.Catalog.WorkerReports(ctx, s.state.Pipe, s.engine.workerID)
	if err != nil {
		return nil, fmt.Errorf("read the workers' reports: %w", err)
	}
	for i := range reports {
		// A process that lacks nothing has just judged every shared cause, and a report is older.
		if local == nil && !reports[i].IsLocal {
			reports[i].State = ""
		}
	}
	if s.engine.runs.Load() > 0 {
		reports = slices.Insert(reports, 0, reportOf(local))
	}
	return reports, nil
}

// stateOfFaults is the state of a pipe that is not halted.
func (s *pipeSnapshot) stateOfFaults() State {
	loading := s.state.Faults[catalog.Loading]
	collecting := s.state.Faults[catalog.Collecting]
	switch {
	case loading.Active && loading.Denied, collecting.Active && collecting.Denied:
		return StalledPermission
	case loading.Active:
		return StalledExecution
	default: // any other fault of collecting leaves the queue loading
		return Running
	}
}

func (s *pipeSnapshot) eventSourceName(ctx context.Context) string {
	d := s.state.Definition
	switch {
	case d.Watch:
		return "watch"
	case s.options.Poll > 0:
		return "poll"
	case !d.Queue:
		return d.Source
	}
	spec, _ := s.lake.Access.QueueSpec(ctx, d.Source) // the pipe's state tells of a failure
	if spec.Address == "" {
		return d.Source
	}
	return spec.Address
}

func (s *pipeSnapshot) eventStats() *sourceStats {
	if source := s.engine.sourceOf(s.state.Definition); source != nil && !s.catchesUp() {
		return &source.stats
	}
	return &s.activity.watchStats
}
