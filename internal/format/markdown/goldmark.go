package markdown

import (
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// sentinel is parsed after the text. It comes out as a heading unless a block was left open.
const sentinel = "\n\n#\n"

// parseBlocks returns the blocks of a text that ends with the sentinel, and
// whether all were closed before it.
func parseBlocks(source []byte) (root ast.Node, closed bool) {
	c := &collector{Context: parser.NewContext(), sentinelAt: len(source) - len("#\n")}
	root = blockParser().Parse(text.NewReader(source), parser.WithContext(c))
	if c.blocks == nil {
		return root, false
	}
	return c.blocks, true
}

var blockParser = sync.OnceValue(func() parser.Parser {
	parsers := parser.DefaultBlockParsers()
	for i, p := range parsers {
		parsers[i].Value = blocksOnly{p.Value.(parser.BlockParser)}
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
})

// A collector takes the finished blocks of one parse.
type collector struct {
	parser.Context
	sentinelAt int
	blocks     ast.Node
}

// blocksOnly spares goldmark what only rendering needs, which is half its work:
// it rebuilds no tight list, and at the sentinel it is left no text to split into inlines.
type blocksOnly struct{ parser.BlockParser }

func (b blocksOnly) Close(node ast.Node, reader text.Reader, pc parser.Context) {
	switch c := pc.(*collector); {
	case node.Kind() == ast.KindList:
	case node.Kind() == ast.KindHeading && node.Pos() == c.sentinelAt:
		c.blocks = ast.NewDocument()
		for root := node.Parent(); root.FirstChild() != node; {
			c.blocks.AppendChild(c.blocks, root.FirstChild())
		}
	default:
		b.BlockParser.Close(node, reader, pc)
	}
}
