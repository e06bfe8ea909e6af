package loadmeta

// reasonCodes are what a history stores for each Reason, so that the sentences
// can be reworded. A code never changes.
var reasonCodes = map[Reason]string{
	AlreadyLoaded: "already_loaded",
	FailedBefore:  "failed_before",
	NameTaken:     "name_taken",
	Unreadable:    "unreadable",
	SameContent:   "same_content",
	TwinNotLoaded: "twin_not_loaded",
	Uncertain:     "uncertain",
	OverSizeLimit: "over_size_limit",
	Vanished:      "vanished",
	Changed:       "changed",
	BeingWritten:  "being_written",
	Unfinished:    "unfinished",
	JobFile:       "job_file",
	SameFile:      "same_file",
	UnusableLink:  "unusable_link",
}

// reasonOf shows the code itself if a later release stored it.
func reasonOf(code string) Reason {
	if code == "" {
		return ""
	}
	for reason, known := range reasonCodes {
		if known == code {
			return reason
		}
	}
	return Reason(code)
}
