package sqlitefile

// setDescriptionLock is F_OFD_SETLK of sys/fcntl.h, which package unix lacks here.
const setDescriptionLock = 90
