package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// snippetLength is the most characters of a snippet, unless its page allows fewer.
const snippetLength = 220

// snippet returns at most room characters: the page's opening, unless a
// passage of its text has more of the query's words.
func (q query) snippet(opening, text string, room int) string {
	opening = clip(opening, room)
	_, inOpening := q.densest(opening, len(opening))
	if room == 0 || inOpening == len(q.words) {
		return opening
	}
	start, inText := q.densest(text, room*2/3)
	if inText <= inOpening {
		return opening
	}
	// The words that lead up to the passage come too, within its own block.
	block, lead := strings.LastIndexByte(text[:start], '\n')+1, ""
	if earliest := start - room/4; earliest <= block {
		start = block
	} else if lead = "…"; strings.Contains(text[earliest:start], " ") {
		start = earliest + strings.IndexByte(text[earliest:], ' ') + 1
	}
	return clip(lead+joinBlocks(text[start:], room), room)
}

// joinBlocks puts enough of text for room characters on one line, so that a
// heading or a menu does not run into the sentence after it.
func joinBlocks(text string, room int) (line string) {
	for block := range strings.Lines(text) {
		switch block = strings.TrimSpace(block); {
		case block == "":
		case line == "" || strings.HasSuffix(line, "."):
			line += " " + block
		default:
			line += " · " + block
		}
		if len(line) > (room+1)*utf8.UTFMax {
			break
		}
	}
	return strings.TrimSpace(line)
}

// densest finds the first span of width bytes in which the most of the query's
// words start, and returns where the first of them is, and how many there are.
func (q query) densest(text string, width int) (start, most int) {
	last := map[string]int{}
	for w := range words(text) {
		if !slices.Contains(q.words, w.folded) {
			continue
		}
		last[w.folded] = w.start
		first, n := w.start, 0
		for _, at := range last {
			if w.start-at <= width {
				first, n = min(first, at), n+1
			}
		}
		if n > most {
			start, most = first, n
		}
		if most == len(q.words) {
			break
		}
	}
	return start, most
}

// clip puts text on one line of at most room characters. If it has to cut, it
// does so after a word where it can, and ends in an ellipsis.
func clip(text string, room int) string {
	var line []rune
	for _, r := range strings.TrimSpace(text) {
		if !unicode.IsSpace(r) {
			line = append(line, r)
		} else if line[len(line)-1] != ' ' {
			line = append(line, ' ')
		}
		if len(line) > room {
			break
		}
	}
	switch {
	case len(line) <= room:
		return string(line)
	case room == 0:
		return ""
	}
	if whole, _, _ := strings.CutLast(string(line[:room]), " "); len([]rune(whole)) > room/2 && len([]rune(whole)) < room {
		return whole + "…"
	}
	return string(line[:room-1]) + "…"
}

// A part is a stretch of plain text, which is highlighted if it matches.
type part struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitzero"`
}

// mark cuts text into parts at the query's words.
func (q query) mark(text string) (parts []part) {
	done := 0
	for w := range words(text) {
		if slices.Contains(q.words, w.folded) {
			parts = append(parts, part{Text: text[done:w.start]}, part{text[w.start:w.end], true})
			done = w.end
		}
	}
	parts = append(parts, part{Text: text[done:]})
	return slices.DeleteFunc(parts, func(p part) bool { return p.Text == "" })
}
