package main

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	_ "modernc.org/sqlite"

	"github.com/nazik-go/nazik/meta"
)

// formatVersion covers the schema, and the way that words are folded.
const formatVersion = 1

const (
	// The most characters of a title, and of the detail of a skip.
	maxTitle, maxDetail = 150, 200

	reasonExpired = "Past its unavailable_after"
)

//go:embed schema.sql
var schema string

// An index holds the pages that are listed, and why the others are not.
type index struct {
	db   *sql.DB
	mode mode

	writing sync.Mutex // SQLite takes one writer at a time, and makes others poll
}

// openIndex opens or makes an index. An empty mode accepts the one that it has.
func openIndex(ctx context.Context, path string, want mode) (*index, error) {
	file := url.URL{Path: filepath.ToSlash(path)}
	// secure_delete overwrites the copy of a page that has withdrawn it.
	db, err := sql.Open("sqlite", "file:"+file.EscapedPath()+"?_journal=WAL&_busy_timeout=10000&_pragma=secure_delete(1)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	x := &index{db: db}
	if err := x.prepare(ctx, want); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return x, nil
}

func (x *index) prepare(ctx context.Context, want mode) error {
	var version int
	err := x.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	if err == nil && version == 0 {
		err = x.write(ctx, stmt(schema), stmt(`INSERT INTO settings VALUES (?)`, cmp.Or(want, modeAll)),
			stmt(fmt.Sprint(`PRAGMA user_version = `, formatVersion)))
	} else if err == nil && version != formatVersion {
		err = fmt.Errorf("it has format %d, and this program reads format %d: give another folder with -data", version, formatVersion)
	}
	if err != nil {
		return err
	}
	if err := x.db.QueryRowContext(ctx, `SELECT mode FROM settings`).Scan(&x.mode); err != nil {
		return err
	}
	if want != "" && want != x.mode {
		return fmt.Errorf("it was made with -index %s: for -index %s, give another folder with -data", x.mode, want)
	}
	return nil
}

func (x *index) close() error { return x.db.Close() }

type statement struct {
	sql  string
	args []any
}

func stmt(sql string, args ...any) statement { return statement{sql, args} }

// write runs all the statements, or none.
func (x *index) write(ctx context.Context, statements ...statement) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after Commit
	for _, s := range statements {
		if _, err := tx.ExecContext(ctx, s.sql, s.args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// selectAll returns a query's rows, each scanned into the fields of a new T.
func selectAll[T any](ctx context.Context, x *index, s statement, fields func(*T) []any) ([]T, error) {
	rows, err := x.db.QueryContext(ctx, s.sql, s.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// updateSeeds forgets all about some sites, adds seeds, and returns every seed.
func (x *index) updateSeeds(ctx context.Context, add, dropSites []string) ([]string, error) {
	var changes []statement
	for _, site := range dropSites {
		for _, table := range []string{"seeds", "pages", "skips"} {
			changes = append(changes, stmt(`DELETE FROM `+table+` WHERE site = ?`, site))
		}
	}
	for _, seed := range add {
		changes = append(changes, stmt(`INSERT OR IGNORE INTO seeds VALUES (?, ?)`, seed, siteOf(seed)))
	}
	if err := x.write(ctx, changes...); err != nil {
		return nil, err
	}
	return selectAll(ctx, x, stmt(`SELECT url FROM seeds`), func(url *string) []any { return []any{url} })
}

func forgetting(url string) []statement {
	return []statement{stmt(`DELETE FROM pages WHERE url = ?`, url), stmt(`DELETE FROM skips WHERE url = ?`, url)}
}

// forget removes all that is kept of a URL.
func (x *index) forget(ctx context.Context, url string) error {
	return x.write(ctx, forgetting(url)...)
}

// skip unlists a URL, and notes why.
func (x *index) skip(ctx context.Context, url, reason, detail string) error {
	return x.write(ctx, append(forgetting(url),
		stmt(`INSERT INTO skips VALUES (NULL, ?, ?, ?, ?)`, url, siteOf(url), reason, clip(detail, maxDetail)))...)
}

// put lists a page, and keeps no more of it than its directives allow.
func (x *index) put(ctx context.Context, url string, p *meta.Page) error {
	return x.write(ctx, x.putting(url, p)...)
}

func (x *index) putting(url string, p *meta.Page) []statement {
	d := p.Directives
	// All the text that snippets are cut from would be a copy by another name.
	quotable, saved := "", sql.NullString{}
	if d.CanArchive() {
		quotable, saved = p.SnippetText(), sql.NullString{String: p.Text(), Valid: true}
	}
	title, tags, body := x.mode.searched(p)
	return append(forgetting(url),
		stmt(`INSERT INTO pages VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, ?10), ?10)`,
			url, siteOf(url), clip(cmp.Or(p.Title, url), maxTitle), p.Language, time.Now().Unix(), expiry(d),
			d.SnippetLength(snippetLength), p.Snippet(snippetLength), quotable, saved),
		stmt(`INSERT INTO words (rowid, title, tags, body) VALUES (last_insert_rowid(), ?, ?, ?)`,
			folded(title), folded(tags), folded(body)))
}

// confirm notes that a page has not changed, and gives up whatever its
// directives have come to forbid.
func (x *index) confirm(ctx context.Context, url string, d meta.Directives) error {
	room := d.SnippetLength(snippetLength)
	changes := []statement{stmt(`UPDATE pages SET visited = ?, expires = ?, room = ? WHERE url = ?`, time.Now().Unix(), expiry(d), room, url)}
	if !d.CanArchive() {
		changes = append(changes, stmt(`UPDATE pages SET quotable = '', copy = NULL WHERE url = ?`, url))
	}
	return x.write(ctx, changes...)
}

func expiry(d meta.Directives) sql.NullInt64 {
	return sql.NullInt64{Int64: d.UnavailableAfter.Unix(), Valid: !d.UnavailableAfter.IsZero()}
}

// expire unlists the pages whose unavailable_after has passed. That cannot
// wait for their next visit, which may be a month away.
func (x *index) expire(ctx context.Context, now time.Time) error {
	var due bool
	err := x.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM pages WHERE expires <= ?)`, now.Unix()).Scan(&due)
	if !due {
		return err
	}
	return x.write(ctx,
		stmt(`INSERT INTO skips SELECT NULL, url, site, ?, '' FROM pages WHERE expires <= ?`, reasonExpired, now.Unix()),
		stmt(`DELETE FROM pages WHERE expires <= ?`, now.Unix()))
}

// has reports whether a URL is listed.
func (x *index) has(ctx context.Context, url string) (listed bool, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM pages WHERE url = ?)`, url).Scan(&listed)
	return listed, err
}

// A savedCopy is a page's visible text, as it was at the last visit.
type savedCopy struct {
	URL, Title, Language, Text string
	Visited                    int64
}

// savedCopy returns [sql.ErrNoRows] if there is none.
func (x *index) savedCopy(ctx context.Context, url string) (c savedCopy, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT url, title, language, copy, visited FROM pages WHERE url = ? AND copy IS NOT NULL`, url).
		Scan(&c.URL, &c.Title, &c.Language, &c.Text, &c.Visited)
	return c, err
}
