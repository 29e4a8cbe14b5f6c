package main

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A word is text[start:end], and what that folds to. Pages, queries and
// highlights all go by these, so they cannot disagree.
type word struct {
	start, end int
	folded     string
}

// words yields the runs of letters and digits in text. In a script that is
// written without spaces each character is a word, and a query a phrase.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		start, alone := -1, false // of the word in hand
		end := func(i int) bool {
			w := word{start, i, fold(text[start:i])}
			start = -1
			return w.folded == "" || yield(w)
		}
		for i, r := range text {
			if start >= 0 && clings(r) {
				continue
			}
			letter, unspaced := unicode.IsLetter(r) || unicode.IsNumber(r), isUnspaced(r)
			if start >= 0 && (!letter || unspaced || alone) && !end(i) {
				return
			}
			if letter && start < 0 {
				start, alone = i, unspaced
			}
		}
		if start >= 0 {
			end(len(text))
		}
	}
}

// clings reports whether r belongs to the letter before it: a combining mark,
// a soft hyphen or a joiner.
func clings(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsMark(r) || r == '\u00AD' || r == '\u200C' || r == '\u200D')
}

func isUnspaced(r rune) bool {
	return r >= '\u0E00' && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// fold evens out case and accents. Turkish I, İ, ı and i all become i. SQLite's
// own tokenizer keeps ı apart, so that "isik" would not find "ışık".
func fold(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(s)
	}
	common, b := commonFolds(), make([]byte, 0, 64)
	for _, r := range s {
		if int(r) < len(common) {
			b = append(b, common[r]...)
		} else {
			b = append(b, foldRune(r)...)
		}
	}
	return string(b)
}

// commonFolds spares other languages from being much slower than English.
var commonFolds = sync.OnceValue(func() []string {
	folds := make([]string, 1<<16)
	for r := range folds {
		folds[r] = foldRune(rune(r))
	}
	return folds
})

// Unicode does not take these letters apart, but people type them plain.
var plainLetters = strings.NewReplacer("ı", "i", "ø", "o", "ł", "l", "đ", "d", "ħ", "h", "æ", "ae", "œ", "oe")

func foldRune(r rune) string {
	return strings.Map(func(r rune) rune {
		// Other marks are the vowels of their scripts, as in Hindi and Thai.
		accent := unicode.In(r, unicode.Diacritic, unicode.Variation_Selector) && unicode.In(r, unicode.Inherited, unicode.Hebrew)
		if accent || !unicode.In(r, unicode.L, unicode.N, unicode.M) {
			return -1
		}
		return r
	}, plainLetters.Replace(cases.Fold().String(norm.NFKD.String(string(r)))))
}

// folded returns the folded words of text, with a space between them.
func folded(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for w := range words(text) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(w.folded)
	}
	return b.String()
}
