package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	pageSize = 10
	// maxQueryWords bounds a query's work. A pasted paragraph is searched by its start.
	maxQueryWords = 32
	// maxQuoted is how many characters of a page are searched for a snippet.
	maxQuoted = 200_000
)

var plainQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)

// A query finds the pages that have all its phrases.
type query struct {
	phrases []string // folded
	words   []string // those of the phrases, each once
}

// parseQuery takes anything. A phrase is what stands in quotes or, like
// "e-mail", between spaces. No other character has a meaning.
func parseQuery(typed string) (q query) {
	left := maxQueryWords
	for i, part := range strings.Split(plainQuotes.Replace(typed), `"`) {
		phrases := []string{part}
		if i%2 == 0 {
			phrases = strings.FieldsFunc(part, endsPhrase)
		}
		for _, phrase := range phrases {
			words := strings.Fields(folded(phrase))
			words = words[:min(len(words), left)]
			if phrase = strings.Join(words, " "); phrase != "" && !slices.Contains(q.phrases, phrase) {
				q.phrases, q.words = append(q.phrases, phrase), append(q.words, words...)
				left -= len(words)
			}
		}
	}
	slices.Sort(q.words)
	q.words = slices.Compact(q.words)
	return q
}

func endsPhrase(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;、，", r) }

// match writes q for FTS5. Folded words hold no quote, so none becomes syntax.
func (q query) match() string { return `"` + strings.Join(q.phrases, `" "`) + `"` }

// results are one page of the answer to a query.
type results struct {
	Query string `json:"query"`
	Total int    `json:"total"`
	Page  int    `json:"page"`
	Pages int    `json:"pages"`
	Hits  []hit  `json:"results"`
}

type hit struct {
	URL          string `json:"url"`
	Language     string `json:"language,omitzero"`
	Title        string `json:"title"`
	TitleParts   []part `json:"title_parts"`
	Snippet      string `json:"snippet"`
	SnippetParts []part `json:"snippet_parts"`
	Copy         string `json:"copy,omitzero"` // the path of the saved copy

	// Withheld names the directives by which a result shows less than others.
	Withheld []string `json:"withheld,omitempty"`
}

// search returns a page of results, best first. Pages count from 1.
func (x *index) search(ctx context.Context, typed string, page int) (results, error) {
	res := results{Query: typed, Page: 1}
	q := parseQuery(typed)
	if len(q.phrases) == 0 {
		return res, nil
	}
	err := x.db.QueryRowContext(ctx, `SELECT count(*) FROM words(?)`, q.match()).Scan(&res.Total)
	if err != nil || res.Total == 0 {
		return res, err
	}
	res.Pages = pageCount(res.Total, pageSize)
	res.Page = min(max(page, 1), res.Pages)

	type row struct {
		hit
		room              int
		opening, quotable string
		saved             bool
	}
	// A word weighs most in the title, and more in a meta tag than in the text.
	rows, err := selectAll(ctx, x, stmt(`
		SELECT url, language, title, room, opening, substr(coalesce(quotable, copy), 1, ?), copy IS NOT NULL
		FROM (SELECT rowid AS id, bm25(words, 10, 3, 1) AS score FROM words(?) ORDER BY score, id LIMIT ? OFFSET ?)
		JOIN pages USING (id) ORDER BY score, id`, maxQuoted, q.match(), pageSize, (res.Page-1)*pageSize),
		func(r *row) []any {
			return []any{&r.URL, &r.Language, &r.Title, &r.room, &r.opening, &r.quotable, &r.saved}
		})
	for _, r := range rows {
		r.Snippet = q.snippet(r.opening, r.quotable, r.room)
		r.TitleParts, r.SnippetParts = q.mark(r.Title), q.mark(r.Snippet)
		if r.saved {
			r.Copy = "/copy?url=" + url.QueryEscape(r.URL)
		} else {
			r.Withheld = append(r.Withheld, "noarchive")
		}
		if r.room == 0 {
			r.Withheld = append(r.Withheld, "nosnippet")
		} else if r.room < snippetLength {
			r.Withheld = append(r.Withheld, fmt.Sprint("max-snippet:", r.room))
		}
		res.Hits = append(res.Hits, r.hit)
	}
	return res, err
}

func pageCount(total, size int) int { return (total + size - 1) / size }
