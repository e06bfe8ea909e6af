package define

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// Claim is a request to give a name to a new object of any kind, tables and pipes included.
type Claim struct {
	Name catalog.Name
	Time time.Time
	// Session makes the object a temporary one.
	Session string
	// Overwrite lets the new object take the place of one that has the name.
	Overwrite bool

	// Find returns catalog.ErrNotFound if no object of the kind has the name.
	Find func(ctx context.Context, name catalog.Name) (isTemporary bool, err error)
	// Create stores the object in one transaction, or returns catalog.ErrExists.
	Create func(how catalog.Creation) error
	// Alter, if it is not nil, overwrites an object in place of Create. Its context finds that object.
	Alter func(ctx context.Context) error
}

// Make makes the object. It reports false if another has the name and is left alone.
//
// Another session may make or drop an object of that name between the look and the
// write. The write then fails, and Make decides again, so that of two sessions exactly
// one creates the object and the other finds it there.
func (c Claim) Make(ctx context.Context, l *lake.Lake) (made bool, err error) {
	if c.Session != "" {
		if err := l.StartSession(ctx, c.Session); err != nil {
			return false, err
		}
	}
	// A permanent object must not find the temporary one that hides it.
	ctx = catalog.InSession(ctx, c.Session)
	taken, err := c.isTaken(ctx)
	if err != nil {
		return false, err
	}
	for !taken || c.Overwrite {
		writeErr := c.write(ctx, taken)
		mayHaveLostRace := errors.Is(writeErr, catalog.ErrExists) || errors.Is(writeErr, catalog.ErrNotFound)
		if !mayHaveLostRace {
			return writeErr == nil, writeErr
		}
		takenNow, err := c.isTaken(ctx)
		if err != nil {
			return false, err
		}
		if takenNow == taken {
			return false, writeErr // it is about some other object
		}
		taken = takenNow
	}
	return false, nil
}

// isTaken lets a temporary object and a permanent one share a name.
func (c Claim) isTaken(ctx context.Context) (bool, error) {
	isTemporary, err := c.Find(ctx, c.Name)
	if errors.Is(err, catalog.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	wantsTemporary := c.Session != ""
	return isTemporary == wantsTemporary, nil
}

func (c Claim) write(ctx context.Context, taken bool) error {
	if taken && c.Alter != nil {
		return c.Alter(ctx)
	}
	return c.Create(catalog.Creation{Name: c.Name, Time: c.Time, Session: c.Session, Replace: taken})
}
