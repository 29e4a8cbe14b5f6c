package meta

import (
	"iter"
	"slices"
	"strings"
)

// Text returns every visible word of the page, each block on a new line. Like
// the other methods for text, it needs [Options.Text].
//
// This is the text to index. The text to show is [Page.SnippetText].
func (p *Page) Text() string {
	return joinBlocks(p.Blocks, func(b *Block) string { return b.Text })
}

// SnippetText returns the part of [Page.Text] from which snippets may be cut:
// nothing under nosnippet, and otherwise all that is not marked data-nosnippet.
//
// A search engine stores it with [Directives.SnippetLength], and cuts from it,
// for each query, a snippet of at most that many characters.
func (p *Page) SnippetText() string {
	if p.Directives.NoSnippet {
		return ""
	}
	return joinBlocks(p.Blocks, (*Block).snippetText)
}

// FirstParagraphs returns the text of the first n paragraphs of the page's own
// content: those in its main region or, failing that, outside navigation, header,
// footer and asides. On a page without any <p> there, other text stands in.
//
// This is text to index: it includes what is marked data-nosnippet.
func (p *Page) FirstParagraphs(n int) []string {
	var first []string
	for text := range p.paragraphs(func(b *Block) string { return b.Text }) {
		if len(first) >= n {
			break
		}
		first = append(first, text)
	}
	return first
}

// Snippet returns the start of the page's first paragraphs or, if there are none
// to show, of its description, on one line. It obeys nosnippet, max-snippet and
// data-nosnippet, and has at most length characters. A text that is cut ends in
// an ellipsis, after a whole word where it can.
func (p *Page) Snippet(length int) string {
	length = p.Directives.SnippetLength(length)
	var line []rune
	for text := range p.paragraphs((*Block).snippetText) {
		if line = appendWords(line, text, length); len(line) > length {
			break
		}
	}
	if len(line) == 0 {
		line = appendWords(line, p.Description, length)
	}
	return shorten(line, length)
}

// shorten returns at most length characters of line.
func shorten(line []rune, length int) string {
	if len(line) <= length {
		return string(line)
	}
	if length == 0 {
		return ""
	}
	end := length - 1
	for i := end; i > length/2; i-- {
		if line[i] == ' ' {
			end = i
			break
		}
	}
	return strings.TrimRight(string(line[:end]), " ") + "…"
}

// appendWords stops as soon as line is longer than length.
func appendWords(line []rune, text string, length int) []rune {
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			if line = append(line, r); len(line) > length {
				return line
			}
		}
	}
	return line
}

// paragraphs yields the text of the best kind of block that has any.
func (p *Page) paragraphs(text func(*Block) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, best := range []Block{
			{Kind: BlockParagraph, Region: RegionMain}, {Kind: BlockParagraph}, {Region: RegionMain}, {},
			{Kind: BlockPreformatted, Region: RegionMain}, {Kind: BlockPreformatted},
		} {
			found := false
			for i := range p.Blocks {
				if b := &p.Blocks[i]; b.Kind == best.Kind && b.Region == best.Region {
					t := text(b)
					if found = found || t != ""; t != "" && !yield(t) {
						return
					}
				}
			}
			if found {
				return
			}
		}
	}
}

// snippetText returns Text with one space in place of each part that may not be shown.
func (b *Block) snippetText() string {
	if len(b.NoSnippet) == 0 {
		return b.Text
	}
	var shown []string
	from := 0
	for _, part := range b.NoSnippet {
		shown, from = append(shown, strings.TrimSpace(b.Text[from:part[0]])), part[1]
	}
	shown = append(shown, strings.TrimSpace(b.Text[from:]))
	return strings.Join(slices.DeleteFunc(shown, func(s string) bool { return s == "" }), " ")
}

func joinBlocks(blocks []Block, text func(*Block) string) string {
	size := 0
	for i := range blocks {
		size += len(blocks[i].Text) + 1
	}
	var all strings.Builder
	all.Grow(size)
	for i := range blocks {
		t := text(&blocks[i])
		if t != "" && all.Len() > 0 {
			all.WriteByte('\n')
		}
		all.WriteString(t)
	}
	return all.String()
}
