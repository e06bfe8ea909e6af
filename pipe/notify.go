package pipe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
)

// Notification tells of files that a pipe did not load in full: those that
// failed, are missing, loaded in part, or changed after their name was used. As
// JSON it is Snowflake's error notification.
type Notification struct {
	Version string `json:"version"` // "1.0"
	// MessageID is the same each time that one notification is delivered.
	MessageID     string      `json:"messageId"`
	MessageType   string      `json:"messageType"` // "INGEST_FAILED_FILE"
	Timestamp     time.Time   `json:"timestamp"`
	AccountName   string      `json:"accountName"` // the lake's id
	PipeName      string      `json:"pipeName"`    // with its database and schema
	TableName     string      `json:"tableName"`   // likewise
	StageLocation string      `json:"stageLocation"`
	Messages      []FileError `json:"messages"`
}

// FileError is one file of a [Notification].
type FileError struct {
	FileName   string `json:"fileName"` // relative to StageLocation
	FirstError string `json:"firstError"`
}

func (v *view) notifications(files []FileError) (notices []catalog.Notice, err error) {
	const filesInOne = 100
	for some := range slices.Chunk(files, filesInOne) {
		n := Notification{
			Version: "1.0", MessageID: catalog.NewID(), MessageType: "INGEST_FAILED_FILE",
			Timestamp: v.lake.Now().UTC().Truncate(time.Millisecond), AccountName: v.lake.Catalog.LakeID(),
			PipeName: v.state.Name.Full(), TableName: v.table.Name.Full(), StageLocation: v.from.URL(), Messages: some,
		}
		body, err := json.Marshal(n)
		if err != nil {
			return nil, err
		}
		notices = append(notices, catalog.Notice{ID: n.MessageID, Body: string(body)})
	}
	return notices, nil
}

// deliver offers each stored notification once: those of one pipe, or all if
// pipeID is empty. One that is refused holds up no other.
func (e *engine) deliver(ctx context.Context, pipeID string) (refusal error) {
	for after := ""; e.notify != nil; {
		page, err := e.lake.Catalog.Notices(ctx, pipeID, after)
		if err != nil || len(page) == 0 {
			return cmp.Or(refusal, err)
		}
		for _, notice := range page {
			after = notice.ID
			if err := e.deliverOne(ctx, notice); refusal == nil {
				refusal = err
			}
		}
	}
	return nil
}

func (e *engine) deliverOne(ctx context.Context, notice catalog.Notice) error {
	e.mu.Lock()
	taken := e.delivering[notice.ID]
	e.delivering[notice.ID] = true
	e.mu.Unlock()
	if taken {
		return nil
	}
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.delivering, notice.ID)
	}()
	var n Notification
	if err := json.Unmarshal([]byte(notice.Body), &n); err != nil {
		return err
	}
	_, err := e.lake.RunExclusive(ctx, "notify "+notice.ID, func() error {
		// Another process may have delivered it since it was read.
		if waits, err := e.lake.Catalog.IsUndelivered(ctx, notice); !waits {
			return err
		}
		if err := e.notify(ctx, n); err != nil {
			return errors.Join(fmt.Errorf("OnPipeError: %w", err), e.lake.Catalog.KeepNotice(ctx, notice, e.lake.Now()))
		}
		return e.lake.Catalog.DeleteNotice(context.WithoutCancel(ctx), notice)
	})
	return err
}

// pruneNotices drops old notifications if nobody is there to take them. One that
// another process's OnPipeError is still refusing is never old.
func (e *engine) pruneNotices(ctx context.Context) error {
	if e.notify != nil {
		return nil
	}
	return e.lake.Catalog.PruneNotices(ctx, e.lake.Now().Add(-defaultRetention))
}
