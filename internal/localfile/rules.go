package localfile

// Rules are how a lake's use of a local folder differs from stage.Local.
type Rules struct {
	// PrivateRoot gives the folder the mode 0700, if it has to be made.
	PrivateRoot bool
	// PrivateFiles gives every new file the mode 0600.
	PrivateFiles bool
	// Unwatched are folders that a watch stays out of, by paths that end in "/".
	Unwatched []string
}
