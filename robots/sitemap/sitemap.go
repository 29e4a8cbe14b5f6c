// Package sitemap reads the files in which a site lists its pages: XML
// sitemaps and sitemap indexes (https://www.sitemaps.org/protocol.html), text
// sitemaps, and RSS and Atom feeds, each gzipped or not.
//
// [Entries] is the whole interface. It streams, so its memory does not depend
// on the file, and it tells the format from the content, because names and
// Content-Type headers are often wrong.
//
// # Files as sites publish them
//
// A file need not be valid to be read. These change nothing: a byte order mark
// (UTF-8 or UTF-16), any line ends, white space or a script's warning before
// the XML, a wrong or missing namespace, the letter case of tags, a bare "&",
// and bytes after the document or after the gzip stream. An XML declaration's
// encoding is obeyed. Entities that a DOCTYPE defines are never expanded.
//
// Only pages and sitemaps are entries. The images, videos and translations that
// extensions attach to a page are not, nor is a feed's link to its own site. In
// a text sitemap, every line that starts with http:// or https:// is an entry,
// and other lines are passed over.
//
// Of a feed's entry, only the address, title, ID and date are read, and one
// without an address, as in some podcasts, is passed over. For its text or
// enclosures, or for a JSON feed, use a feed parser.
//
// # What is left to the caller
//
// An address is given as the site wrote it. It may be relative, have any
// scheme, or belong to another site, so resolve it against the sitemap's own
// address and check its scope before you fetch it. An index may name itself.
package sitemap

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
)

const (
	// MaxSize is the most bytes that are read, counted after decompression.
	// It is twice the 50 MiB that the protocol allows, which large sites
	// overstep. The number of entries has no limit of its own.
	MaxSize = 100 << 20

	// maxValue bounds an address, and with it all that is kept of any one
	// text or tag. The protocol allows 2,048 characters, and common servers
	// refuse a request line of more than 8 KiB.
	maxValue = 32 << 10
)

var (
	// ErrFormat means that the input is no sitemap or feed. Most often it is
	// the HTML page that a site serves for every unknown address.
	ErrFormat = errors.New("sitemap: not a sitemap or feed")

	// ErrTooLarge means that the input goes on past [MaxSize].
	ErrTooLarge = fmt.Errorf("sitemap: larger than %d MiB", MaxSize>>20)

	errLongAddress = fmt.Errorf("an address is longer than %d KiB", maxValue>>10)
)

// An Entry is one address in a sitemap, index or feed. A date, frequency or
// priority that cannot be read counts as not given.
type Entry struct {
	// URL is the address, with XML's escapes undone and without the white
	// space around it. It is never empty.
	URL string

	// Sitemap reports that URL is a further sitemap, listed in an index,
	// and not a page.
	Sitemap bool

	// Title is a feed entry's title, as plain text on one line, or "". It is
	// cut at about 32 KiB.
	Title string

	// ID is a feed entry's guid, id or rdf:about, or "". It tells an entry
	// that is new from one that was seen before, where the URL cannot: entries
	// may share an address, and an address may change.
	ID string

	// LastMod is when the page last changed, in UTC, or zero if that is not
	// given. In a feed it is the time of the update or else of publication.
	// A year, month or day stands for its first moment, and a time without
	// a zone is taken as UTC.
	LastMod time.Time

	// ChangeFreq is how often the page is likely to change, or "".
	ChangeFreq ChangeFreq

	// Priority ranks the page among those of its site, from 0 to 1. Where
	// none is given it is [DefaultPriority].
	Priority float64
}

// DefaultPriority is the protocol's priority for a page that states none.
const DefaultPriority = 0.5

// ChangeFreq is a site's hint of how often a page changes.
type ChangeFreq string

// The frequencies that the protocol defines.
const (
	Always  ChangeFreq = "always"
	Hourly  ChangeFreq = "hourly"
	Daily   ChangeFreq = "daily"
	Weekly  ChangeFreq = "weekly"
	Monthly ChangeFreq = "monthly"
	Yearly  ChangeFreq = "yearly"
	Never   ChangeFreq = "never"
)

// Entries returns the entries of the sitemap, index or feed in r, in the file's
// order. It reads r as the loop goes on, so the sequence can be used once.
//
// An error comes at most once, last, and with a zero Entry; the entries before
// it are good. It matches [ErrFormat], [ErrTooLarge], [io.ErrUnexpectedEOF] for
// a file that is cut short, or an error of r. Damage that stays within one
// entry, such as an element left open or an address of more than 32 KiB, does
// not stop the reading: its error, with the line, follows the last entry.
//
// A file that is empty or blank has no entries and gives no error.
func Entries(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := read(r, func(e Entry) bool { return yield(e, nil) })
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// read returns nil once yield has returned false.
func read(r io.Reader, yield func(Entry) bool) error {
	in := decode(r)
	switch {
	case in.startsWith(gzipMagic):
		return fmt.Errorf("%w: it is gzipped more than %d times", ErrFormat, maxGzipLayers)
	case in.isXML():
		return readXML(in, yield)
	}
	return readText(in, yield)
}
