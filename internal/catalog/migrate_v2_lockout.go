package catalog

// lockOutVersion1 stops the processes of format version 1 that are still running.
// They check the version only when they commit. With no commit they would go on
// misreading definitions, deleting files by their own rules, and holding leases.
// Each of those starts with a statement that names one of these columns, so no later
// version may bring a name back.
//
// The table commits stays as it is, so that such a process can still resolve a commit
// whose reply it lost.
func lockOutVersion1(t tx) error {
	return t.execAll([]string{
		// Every scan, load, unload and publication, and every use of a named stage.
		`ALTER TABLE objects RENAME COLUMN definition TO body`,
		// The deletion of removed data files, after that process's own grace period.
		`ALTER TABLE publications RENAME COLUMN pinned_from TO pinned_since`,
		// The purge of what earlier COPYs left.
		`ALTER TABLE purges RENAME COLUMN weak TO is_weak`,
		// The delivery of notifications, which it could not mark as delivered.
		`ALTER TABLE notices RENAME COLUMN body TO message`,
		// Leases, which would keep work from the processes that can do it.
		`ALTER TABLE leases RENAME COLUMN leased_to TO holder`,
		`ALTER TABLE pipe_queue RENAME COLUMN leased_to TO holder`,
	})
}
