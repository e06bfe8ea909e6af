package expr

import (
	"math/rand/v2"
	"sync"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func generators() map[string]Function {
	return map[string]Function{"RANDOM": {most: 1, bind: (*call).random}, "UUID_STRING": {most: 2, bind: (*call).uuidString}}
}

func (c *call) random() term {
	c.program.Volatile = true
	next := rand.Uint64
	if len(c.args) == 1 {
		c.program.Ordered = true
		var mu sync.Mutex
		seeded := rand.NewPCG(uint64(c.constant(0, types.Int).Int), 0)
		next = func() uint64 {
			mu.Lock()
			defer mu.Unlock()
			return seeded.Uint64()
		}
	}
	return c.varying(integer, func(*row) (column.Value, *types.Error) { return column.Value{Int: int64(next())}, nil })
}

// uuidString is of version 4, or of version 5 if it has a namespace and a name.
func (c *call) uuidString() term {
	t := types.Type{Kind: types.Varchar, Length: len(uuid.Nil.String())}
	switch len(c.args) {
	case 0:
		c.program.Volatile = true
		return c.varying(t, func(r *row) (column.Value, *types.Error) { return r.text(append(r.buffer, uuid.NewString()...)) })
	case 1:
		return c.refuse(syntax.CodeArguments, "it takes a UUID and a name, or nothing")
	}
	return c.strict(t, func(r *row) (column.Value, *types.Error) {
		namespace, err := uuid.ParseBytes(r.args[0].Text)
		if err != nil {
			return null, types.Errorf(syntax.CodeArgument, "%s is no UUID", types.Quote(r.args[0].Text))
		}
		return r.text(append(r.buffer, uuid.NewSHA1(namespace, r.args[1].Text).String()...))
	}, c.converted(types.Varchar)...)
}
