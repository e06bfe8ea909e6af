package catalog

// toVersion2 has a step for each part of the catalog that format version 2 changes.
func toVersion2(t tx) error {
	steps := []migration{
		lockOutVersion1, // first, so that the other steps use its names
		addCommitLog,
		addPublicationFaults,
		addChannelOwnersAndTimelines,
		addRedactRejects,
		addSettings,
		renamePipeSettings,
		codeSkipReasons,
		addSessions,
		addDroppedStages,
		keepTemporaryObjects,
		addFileIdentity,
	}
	for _, step := range steps {
		if err := step(t); err != nil {
			return err
		}
	}
	return nil
}
