package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// digest appends the checksum of some bytes, which always has the same size.
type digest func(dst, data []byte) []byte

func hashes() map[string]Function {
	family := map[string]Function{"HASH": {least: 1, most: -1, bind: (*call).hash}}
	add := func(name string, most int, choose func(*call) digest) {
		family[name] = Function{least: 1, most: most, bind: func(c *call) term { return c.hexDigest(choose(c)) }}
		family[name+"_HEX"] = family[name]
		family[name+"_BINARY"] = Function{least: 1, most: most, bind: func(c *call) term { return c.binaryDigest(choose(c)) }}
	}
	add("MD5", 1, func(*call) digest { return appendMD5 })
	add("SHA1", 1, func(*call) digest { return appendSHA1 })
	add("SHA2", 2, (*call).sha2OfSize)
	return family
}

func appendMD5(dst, data []byte) []byte {
	sum := md5.Sum(data)
	return append(dst, sum[:]...)
}

func appendSHA1(dst, data []byte) []byte {
	sum := sha1.Sum(data)
	return append(dst, sum[:]...)
}

func appendSHA224(dst, data []byte) []byte {
	sum := sha256.Sum224(data)
	return append(dst, sum[:]...)
}

func appendSHA256(dst, data []byte) []byte {
	sum := sha256.Sum256(data)
	return append(dst, sum[:]...)
}

func appendSHA384(dst, data []byte) []byte {
	sum := sha512.Sum384(data)
	return append(dst, sum[:]...)
}

func appendSHA512(dst, data []byte) []byte {
	sum := sha512.Sum512(data)
	return append(dst, sum[:]...)
}

func (c *call) sha2OfSize() digest {
	if len(c.args) == 1 {
		return appendSHA256
	}
	bits := c.constant(1, types.Int).Int
	sum := map[int64]digest{224: appendSHA224, 256: appendSHA256, 384: appendSHA384, 512: appendSHA512}[bits]
	if sum == nil {
		c.failf(syntax.CodeArgument, "the size must be 224, 256, 384 or 512 bits, and is %d", bits)
		return appendSHA256
	}
	return sum
}

func (c *call) binaryDigest(sum digest) term {
	t := types.Type{Kind: types.Binary, Length: len(sum(nil, nil))}
	return c.strict(t, func(r *row) (column.Value, *types.Error) {
		return r.text(sum(r.buffer, r.args[0].Text))
	}, c.as(0, c.textOrBytes()))
}

func (c *call) hexDigest(sum digest) term {
	size := len(sum(nil, nil))
	t := types.Type{Kind: types.Varchar, Length: hex.EncodedLen(size)}
	return c.strict(t, func(r *row) (column.Value, *types.Error) {
		raw := sum(r.buffer, r.args[0].Text)
		r.buffer = hex.AppendEncode(raw, raw)
		return column.Value{Text: r.buffer[size:]}, nil
	}, c.as(0, c.textOrBytes()))
}

// hash is never NULL. Users store its results as keys, so they must never change.
func (c *call) hash() term {
	args := c.args
	return c.rowwise(integer, func(r *row) (column.Value, *types.Error) {
		for i, v := range r.args {
			r.buffer = appendHashed(r.buffer, args[i].Type, v)
		}
		return column.Value{Int: int64(xxh3.Hash(r.buffer))}, nil
	}, args...)
}

// appendHashed gives equal numbers the same bytes whatever their types, and a
// VARIANT those of the value that it holds. No result is the start of another.
func appendHashed(dst []byte, t types.Type, v column.Value) []byte {
	tagged := func(tag byte) []byte { return binary.BigEndian.AppendUint64(append(dst, tag), uint64(v.Int)) }
	if nanos := v.Extra.Nanos(); nanos != 0 {
		dst = binary.BigEndian.AppendUint16(append(dst, 'n'), uint16(nanos))
	}
	switch k := t.Kind; {
	case v.Null:
		return append(dst, 'N')
	case k == types.Binary:
		return appendTextKey(append(dst, 'B'), v.Text)
	case k == types.Date:
		return tagged('D')
	case k == types.Time:
		return tagged('T')
	case k.IsZoned():
		return tagged('Z')
	case k.IsTimestamp():
		return tagged('W')
	default:
		return appendJSONKey(dst, column.AppendAsJSON(nil, t, v, nil))
	}
}
