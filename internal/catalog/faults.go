package catalog

import (
	"context"
	"time"
)

// Activity is a part of a pipe's work that can fail apart from the others.
type Activity string

// The activities.
const (
	Loading    Activity = "loading"
	Collecting Activity = "collecting" // of events and listings
)

// Fault is the latest failure of an activity.
type Fault struct {
	Message string
	Denied  bool
	Active  bool // nothing has succeeded since
	Time    time.Time
}

const clearFault = `UPDATE pipe_faults SET active = FALSE WHERE pipe_id = $1 AND activity = $2`

func (t tx) faults(pipeID string) (map[Activity]Fault, error) {
	faults := map[Activity]Fault{}
	add := func(row scanner) error {
		var activity Activity
		var f Fault
		if err := row.Scan(&activity, &f.Message, &f.Denied, &f.Active, (*instant)(&f.Time)); err != nil {
			return err
		}
		faults[activity] = f
		return nil
	}
	err := t.forEachRow(add, `SELECT activity, message, denied, active, raised_at FROM pipe_faults WHERE pipe_id = $1`, pipeID)
	return faults, err
}

func (t tx) raiseFault(pipeID string, activity Activity, f Fault) error {
	return t.exec(`
		INSERT INTO pipe_faults (pipe_id, activity, message, denied, active, raised_at)
		SELECT id, $2, $3, $4, TRUE, $5 FROM pipes WHERE id = $1
		ON CONFLICT (pipe_id, activity) DO UPDATE SET message = $3, denied = $4, active = TRUE, raised_at = $5`,
		pipeID, activity, asText(f.Message), f.Denied, micros(f.Time))
}

// RaiseFault records a fault.
func (c *Catalog) RaiseFault(ctx context.Context, pipe Pipe, activity Activity, f Fault) error {
	return c.writeWithLedger(ctx, pipe.ID, func(t tx) error { return t.raiseFault(pipe.ID, activity, f) })
}

// ClearFault records that an activity works again.
func (c *Catalog) ClearFault(ctx context.Context, pipe Pipe, activity Activity) error {
	return c.writeStatement(ctx, clearFault, pipe.ID, activity)
}
