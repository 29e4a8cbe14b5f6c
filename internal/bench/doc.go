// Package bench measures nazik beside its peers. It is a module of its own, so
// that users of the library inherit none of them.
package bench
