// Package meta reads what a web page asks of robots, and all that an indexer
// takes from it, in one streaming pass.
//
// [ParseResponse] and [Parse] give a [Page]: its [Directives], title, meta tags
// and links and, on request, its visible text, resources and element ids.
// [FromHeader] and [FromNode] give the directives alone. The package fetches
// nothing and withholds nothing: it reports, and the caller obeys, by asking
// [Directives.CanIndex], [Directives.CanArchive], [Page.Follow],
// [Page.Snippet] and [Page.Preview].
//
// # Directives
//
// Directives come from <meta name="robots">, from a tag that names the robot,
// and from the X-Robots-Tag, TDM-Reservation and Content-Usage headers. All that
// apply add up, and the most restrictive wins. What is addressed to another
// robot is passed over.
//
// # As a browser reads it
//
// A page is read as by a browser that runs no scripts and loads no style
// sheets. Comments, scripts and templates hold no tags; <noscript> does. The
// charset is the one that a byte order mark, the Content-Type or a meta tag in
// the head declares. Without any, a page is UTF-8 if its first KiB shows that,
// and otherwise windows-1252. Every string in a Page is valid UTF-8, and every
// URL is absolute, http or https, and can be given to net/http as it is.
//
// # Limits
//
// Any bytes give a Page, in time that grows in line with their number. When a
// body is cut short, or is larger than [MaxSize], the Page comes with an error
// and holds what was read. A directive may stand in the part that was not, so
// do not take such a page's silence for permission.
//
// Memory is bounded too. A page's links and other lists may take MaxSize bytes,
// which is about 300,000 links. Its text may take as much again, which is 10 MiB
// of words or 250,000 blocks. Past that, the rest is read for its directives, and
// the error is [ErrTooLarge].
//
// A URL of more than 32 KiB is dropped, a title is cut at 32 KiB, and a link's
// text at 1 KiB. A tag of more than 512 KiB, such as one with an image in it,
// loses its long values.
package meta
