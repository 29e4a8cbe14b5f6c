// Package robots reads, explains, checks and writes robots.txt files.
//
//	rules := robots.Parse(data).For("mybot")
//	if rules.Allowed("https://example.org/page") { ... }
//
// A [File] is what one site asks of all robots, and [Rules] are the part that
// binds one of them. Both are immutable and safe to share between goroutines.
// The package does no I/O beyond reading what it is given: package fetch gets
// each site's file, keeps it fresh and obeys it.
//
// # How a file is read
//
// RFC 9309 decides. Where it is silent this package does as Google's parser
// does, and beyond that what the site's owner evidently meant.
//
//   - A group is a list of User-agent lines and the rules under it. All groups
//     that name a robot are merged; those for "*" apply only if none does.
//   - Of the Allow and Disallow rules that match a URL's path and query, the
//     longest wins, and Allow wins a tie. With no match the URL is allowed.
//   - In a rule, "*" stands for any text and a final "$" for the end. Letter case
//     counts. Percent-encoding is normalised: "%7E" is "~", but "%2F" is not "/".
//   - Crawl-delay, Request-rate and the other lines that the RFC leaves open bind
//     only the run of User-agent lines nearest above them.
//
// Parsing never fails. It takes byte order marks, any line ends, keys in any
// case, a missing colon and the common misspellings, and passes over what it
// cannot read. [Lint] tells a site's owner about those lines, and [Write] builds
// a file that has none.
package robots
