// Package nazik is the front page of a library for robots-aware fetching.
package nazik
