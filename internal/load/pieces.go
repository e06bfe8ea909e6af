package load

import (
	"sort"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
)

// fillBytes bounds what defaults, metadata and expressions add to one block.
const fillBytes = 2 << 20

// scratchBytes bounds the text that expressions make of one piece on the way to
// their results, and likewise all else that they make.
const scratchBytes = 16 << 20

// mostRowsToFill returns how many rows of a block can be filled within fillBytes.
func (p *Plan) mostRowsToFill(fills []fill, block *parse.Block) int {
	const unknownBytes = 24
	perRow := 1
	if p.transform != nil {
		perRow += unknownBytes * max(len(p.transform.columns), p.transform.program.Nodes/(scratchBytes/fillBytes))
	}
	for _, f := range fills {
		switch {
		case f.fault != nil, !f.mayAddTo(block):
		case f.value == nil:
			perRow += unknownBytes
		default:
			perRow += f.value.Size()
		}
	}
	return max(fillBytes/perRow, 1)
}

// pieces cuts blocks down before they are filled. A parser sizes a block by its
// own columns alone, which may be one of a thousand.
type pieces struct {
	pool *column.Pool
	most int // rows in a piece

	rest parse.Block // being cut, if it has a Batch
	cut  int         // rows of that Batch that are in earlier pieces
}

// next returns the stream's next block, or the next piece of it. A piece keeps
// the FirstRow of its block, from which its Records are numbered.
func (p *pieces) next(stream parse.Stream, mostRows func(*parse.Block) int) (*parse.Block, error) {
	if p.rest.Batch == nil {
		block, err := stream.Next()
		if err != nil {
			return nil, err
		}
		p.most = mostRows(block)
		if block.Batch.Rows <= p.most {
			return block, nil
		}
		p.rest, p.cut = *block, 0
	}
	return p.take(), nil
}

// halves cuts a block of several rows in two.
func halves(block *parse.Block, pool *column.Pool) (first, second *parse.Block) {
	p := pieces{pool: pool, most: (block.Batch.Rows + 1) / 2, rest: *block}
	return p.take(), p.take()
}

func (p *pieces) take() *parse.Block {
	piece, whole := p.rest, p.rest.Batch
	rows := min(p.most, whole.Rows-p.cut)
	piece.Batch = p.pool.Get()
	for i := range whole.Vectors {
		if parsed := &whole.Vectors[i]; parsed.Len() > 0 {
			piece.Batch.Vectors[i].Append(parsed, p.cut, p.cut+rows)
		}
	}
	piece.Batch.Rows = rows
	p.cut += rows
	if p.cut == whole.Rows {
		whole.Release()
		p.rest = parse.Block{}
		return &piece
	}
	following := piece.FirstRow + int64(piece.Records[rows].Index)
	bad := sort.Search(len(piece.Rejects), func(i int) bool { return piece.Rejects[i].Row > following })
	piece.Records, p.rest.Records = piece.Records[:rows], piece.Records[rows:]
	piece.Rejects, p.rest.Rejects = piece.Rejects[:bad], piece.Rejects[bad:]
	return &piece
}
