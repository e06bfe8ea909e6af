package pipe

import "time"

// Options are a pipe's settings beside its Copy. With the zero value, it loads
// the files given to InsertFiles and Refresh, each name once in 14 days.
type Options struct {
	// AutoIngest loads files as they arrive, and those that arrived while no
	// process ran. Their events come from the DB's event source that is named
	// as the stage's URL scheme, if there is one. Else the stage's backend must
	// be a stage.Watcher, as local folders and memory are, and the internal
	// stages of a lake in either.
	AutoIngest bool
	// Events is AutoIngest from the DB's event source of that name, or else from
	// the queue of that notification integration.
	Events string
	// Poll is AutoIngest by listing the stage at this interval, for any backend.
	Poll time.Duration
	// Reconcile lists the stage at this interval to find files that were never
	// announced, and counts them in the status.
	Reconcile time.Duration

	// LoadExisting loads the files that are there when the pipe is made. By
	// default they wait for a Refresh.
	LoadExisting bool
	// IncludeHidden takes files that are otherwise passed over unless named to
	// InsertFiles: those whose name, or a folder's after Prefix, starts with a
	// dot, or ends in .tmp, .part, .partial, .filepart, .crdownload or ~; and the
	// markers, checksums, manifests and uncommitted files of other tools, such as
	// _SUCCESS, a.csv.md5 and _temporary/.
	IncludeHidden bool
	// Settle is how long a file that is written in place must stay unchanged
	// before it is loaded. The default is 2 seconds. A file renamed into place
	// does not wait. On Linux, a local file also waits until its writer closes it.
	Settle time.Duration

	// EveryVersion loads new bytes under a name that was loaded before: the new
	// records of a file that has only grown, and else the whole file. By default
	// they are skipped, with a notification. Copy.DedupByContent implies it.
	EveryVersion bool
	// ReplaceRows loads new bytes under a name that was loaded before, whole, and deletes
	// the rows of the old version in the same commit. A version that fails leaves the old
	// rows. It finds them by a VARCHAR column that the Copy fills with [FileName], through
	// IncludeMetadata or Select. A file fails if another pipe or stage has put rows of its
	// name in the table. It is ON_CHANGE = REPLACE_ROWS in statements. A keyed table refuses it.
	ReplaceRows bool
	// LoadRetention is how long the pipe remembers a file, with its history and
	// rejected rows. The default is 14 days. It may be loadmeta.Forever.
	LoadRetention time.Duration
}

// Snowflake's spans.
const (
	day              = 24 * time.Hour
	defaultRetention = 14 * day
	staleAfter       = 14 * day
	refreshSpan      = 7 * day
)

const defaultSettle = 2 * time.Second
