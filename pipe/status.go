package pipe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/catalog"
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
}

// Status returns the pipe's status now.
func (p *Pipe) Status(ctx context.Context) (Status, error) {
	v, err := p.view(ctx)
	if err != nil {
		return Status{}, err
	}
	backlog, err := v.lake.Catalog.Backlog(ctx, v.state.Pipe)
	if err != nil {
		return Status{}, p.wrap(err)
	}
	loading := v.state.Faults[catalog.Loading]
	s := Status{
		State: Running, Pending: backlog.Pending, OldestPendingPath: backlog.Oldest.Path, OldestPendingTime: backlog.Oldest.QueuedAt,
		LastIngestedPath: v.state.IngestedPath, LastIngestedTime: v.state.IngestedAt, Fault: loading.Message, FaultTime: loading.Time,
		LastForwardedPath: v.state.ForwardedPath, LastForwardedTime: v.state.ForwardedAt,
		Stale: v.isStale(), LostEvents: v.state.LostEvents, Missing: backlog.Missing, Undelivered: backlog.Notices,
	}
	v.describeEvents(ctx, &s)

	err = v.prepare(ctx)
	halted, isHalted := errors.AsType[*halt](err)
	switch collecting := v.state.Faults[catalog.Collecting]; {
	case isHalted:
		if s.State = halted.state; halted.cause != nil {
			s.Error, s.ErrorTime = halted.cause.Error(), v.lake.Now()
		}
	case err != nil:
		return Status{}, p.wrap(err)
	case loading.Active && loading.Denied, collecting.Active && collecting.Denied:
		s.State = StalledPermission
	case loading.Active:
		s.State = StalledExecution
	}
	return s, nil
}

func (v *view) describeEvents(ctx context.Context, s *Status) {
	heard := v.activity.heard.latest()
	switch d := v.state.Definition; {
	case d.Watch:
		s.EventSource = "watch"
	case v.options.Poll > 0:
		s.EventSource = "poll"
	default:
		if source := v.engine.sourceOf(d); source != nil {
			heard = source.heard.latest()
		}
		if s.EventSource = d.Source; d.Queue {
			spec, _ := v.lake.Access.QueueSpec(ctx, d.Source) // the state tells of its fault
			s.EventSource = cmp.Or(spec.Address, d.Source)
		}
	}
	s.EventBacklog, s.LastPulledTime, s.LastReceivedTime, s.Unreadable = heard.backlog, heard.pulled, heard.received, heard.unreadable
	if fault := v.state.Faults[catalog.Collecting]; heard.err != nil {
		s.EventError, s.EventErrorTime = heard.err.Error(), heard.failed
	} else if fault.Active {
		s.EventError, s.EventErrorTime = fault.Message, fault.Time
	}
}
