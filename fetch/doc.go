// Package fetch is an HTTP client that is polite and safe unless told otherwise.
//
// [NewClient] needs only the robot's name, and returns a plain [*http.Client].
// The work is done by a [Transport], which can also go under a client of your
// own, or under a library such as colly or resty.
//
// # robots.txt
//
// Every request, and each hop of a redirect, is checked against the robots.txt
// of its own origin (RFC 9309). A closed URL gives a [*DisallowedError]. The
// file is fetched once however many callers wait, and kept for 24 hours, or
// less if Cache-Control says so. A site without one is open. If the site cannot
// answer, the last good copy holds, and with none the error is a [*RobotsError].
//
// # Pace
//
// A host is a name, whatever the port or scheme. It gets one request at a time,
// in the order of the calls. From its answer to the next request there is a gap
// of one second, or the Crawl-delay or Request-rate of its robots.txt, or as long
// as the answer took, whichever is longest. Only the first page after a
// robots.txt that sets no delay goes at once, so that a single Get is quick.
//
// A 429 or 503 pauses the whole host, for its Retry-After or else for a time that
// doubles with each failure. A GET or HEAD is then tried twice more at most, as
// it is after a passing network error; nothing else is ever sent twice. An HTTP
// status is never an error: the last 429 or 503 is the response.
//
// A request whose turn cannot come within a minute, or before its context's
// deadline, fails at once with a [*BusyError] that says when to come back.
//
// A request holds its host until its body is read or closed, or for one second
// if nobody reads it.
//
// # Safety
//
// Only http and https URLs on the public internet are fetched. The address that
// is really dialled is checked, on every hop; behind a proxy, the target is. An
// attempt may take 30 seconds from its turn, a body 32 MiB, and a chain 10
// redirects. Once a chain leaves its first origin, it carries no credentials,
// validators or headers of the caller's own, and no query in its Referer.
//
// [Config] has a field for each of these defaults. [WithoutWait],
// [WithoutRobots] and [WithMaxBytes] change them for one request.
//
// # Across runs
//
// [Validators] make a request conditional. [Transport.ExportHost] and
// [Transport.ImportHost] carry a host's rules and waits across a restart, or to
// another machine.
package fetch
