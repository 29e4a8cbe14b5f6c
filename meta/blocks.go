package meta

import (
	"bytes"
	"slices"
)

// A Block is a run of visible text, such as a paragraph, a heading, a list item
// or a table cell. White space is collapsed, except in preformatted text, and a
// <br> is a line feed.
//
// Scripts, styles, templates, the content of form fields, and elements that hide
// themselves by the hidden attribute or an inline display:none are left out.
type Block struct {
	Text   string    `json:"text"`
	Kind   BlockKind `json:"kind,omitzero"`
	Level  int       `json:"level,omitzero"` // of a heading: 1 to 6
	Region Region    `json:"region,omitzero"`

	// NoSnippet lists the parts of Text that are marked data-nosnippet, in
	// order, each as the byte offsets of its start and its end.
	NoSnippet [][2]int `json:"nosnippet,omitempty"`
}

// BlockKind says what a [Block] is. It is empty for any other text.
type BlockKind string

// The kinds of block.
const (
	BlockParagraph    BlockKind = "paragraph"    // <p>
	BlockHeading      BlockKind = "heading"      // <h1> to <h6>
	BlockPreformatted BlockKind = "preformatted" // <pre>
)

// Region says where on the page a [Block] stands, by the nearest element or ARIA
// role that tells. It is empty if none does.
type Region string

// The regions of a page.
const (
	RegionMain       Region = "main" // <main>, or an <article> outside the other regions
	RegionNavigation Region = "navigation"
	RegionHeader     Region = "header"
	RegionFooter     Region = "footer"
	RegionAside      Region = "aside"
)

var (
	blockKinds = [...]BlockKind{roleParagraph: BlockParagraph, roleHeading: BlockHeading, rolePre: BlockPreformatted}
	regions    = [...]Region{
		roleMain: RegionMain, roleNav: RegionNavigation, roleHeader: RegionHeader, roleFooter: RegionFooter, roleAside: RegionAside,
	}
)

const (
	// maxBlock splits an endless paragraph, which would be held several times
	// over while its buffer grows.
	maxBlock = 1 << 20

	// What a block and a part of one take beside the text, with the copies that
	// their growing lists leave behind.
	blockCost = 128
	partCost  = 32

	// Text counts three times: Page.Text copies it, and whatever stores it does again.
	textCost = 3
)

// A textBuilder gathers text into blocks.
type textBuilder struct {
	blocks    []Block
	text      []byte  // of the block that is being read
	context   context // of its first word
	noSnippet [][2]int
	budget    budget
}

func (b *textBuilder) reset() {
	clear(b.blocks)
	*b = textBuilder{blocks: emptied(b.blocks, 8<<10), text: emptied(b.text, 256<<10)}
}

func (b *textBuilder) add(text []byte, c *context) {
	if len(b.text) >= maxBlock || c.region != b.context.region {
		b.endBlock()
	}
	start := len(b.text)
	if start == 0 {
		b.context = *c
	}
	if c.kind == rolePre {
		b.text = appendPreformatted(b.text, text)
	} else {
		b.text = appendCollapsed(b.text, 0, text)
	}
	if !c.noSnippet || len(b.text) == start {
		return
	}
	if last := len(b.noSnippet) - 1; last >= 0 && b.noSnippet[last][1] == start {
		b.noSnippet[last][1] = len(b.text)
	} else {
		b.noSnippet = append(b.noSnippet, [2]int{start, len(b.text)})
	}
}

// appendPreformatted keeps white space, but for empty lines at the start.
func appendPreformatted(dst, text []byte) []byte {
	if bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil)
	}
	if len(dst) == 0 {
		text = bytes.TrimLeft(text, "\r\n")
	}
	for len(text) > 0 {
		line, rest, found := bytes.Cut(text, []byte("\r"))
		if dst, text = append(dst, line...), rest; found && !bytes.HasPrefix(rest, []byte("\n")) {
			dst = append(dst, '\n')
		}
	}
	return dst
}

func (b *textBuilder) breakLine() {
	switch last := len(b.text) - 1; {
	case last < 0:
	case b.text[last] == ' ':
		b.text[last] = '\n'
	case b.text[last] != '\n' || b.context.kind == rolePre:
		b.text = append(b.text, '\n')
	}
}

func (b *textBuilder) endBlock() {
	if len(b.text) == 0 {
		return
	}
	text, parts := bytes.TrimRight(b.text, " \t\n\f"), b.noSnippet
	b.text, b.noSnippet = b.text[:0], nil
	// A block of no-break spaces is there for its height.
	if len(bytes.TrimSpace(text)) == 0 || !b.budget.spend(blockCost+textCost*len(text)+partCost*len(parts)) {
		return
	}
	for len(parts) > 0 && parts[len(parts)-1][0] >= len(text) {
		parts = parts[:len(parts)-1]
	}
	block := Block{Text: string(text), Kind: blockKinds[b.context.kind], Level: int(b.context.level), Region: regions[b.context.region]}
	if last := len(parts) - 1; last >= 0 {
		parts[last][1] = min(parts[last][1], len(text))
		block.NoSnippet = parts
	}
	b.blocks = append(b.blocks, block)
}

func (b *textBuilder) finish() []Block {
	if b.endBlock(); len(b.blocks) == 0 {
		return nil
	}
	return slices.Clone(b.blocks)
}
