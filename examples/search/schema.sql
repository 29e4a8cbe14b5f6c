CREATE TABLE settings (mode TEXT NOT NULL);

-- The URLs that the operator named. A visitor's submission never stands here.
CREATE TABLE seeds (url TEXT PRIMARY KEY, site TEXT NOT NULL);

CREATE TABLE pages (
	id       INTEGER PRIMARY KEY,
	url      TEXT NOT NULL UNIQUE,
	site     TEXT NOT NULL,
	title    TEXT NOT NULL,
	language TEXT NOT NULL,
	visited  INTEGER NOT NULL, -- in Unix seconds, like all times
	expires  INTEGER,          -- unavailable_after
	room     INTEGER NOT NULL, -- the characters that a snippet may have
	opening  TEXT NOT NULL,    -- the snippet, unless another fits the query better
	quotable TEXT,             -- what others are cut from; NULL if all of the copy
	copy     TEXT              -- NULL under noarchive
);
CREATE INDEX pages_by_site ON pages (site);
CREATE INDEX pages_by_expiry ON pages (expires) WHERE expires IS NOT NULL;

-- Each page's folded words, under its id. FTS5 keeps no text of its own, and
-- its tokenizer only has to split at our spaces.
CREATE VIRTUAL TABLE words USING fts5 (
	title, tags, body, content = '', contentless_delete = 1, tokenize = 'ascii'
);
CREATE TRIGGER unlist AFTER DELETE ON pages BEGIN
	DELETE FROM words WHERE rowid = old.id;
END;

-- Why a URL is not in pages.
CREATE TABLE skips (
	id     INTEGER PRIMARY KEY,
	url    TEXT NOT NULL UNIQUE,
	site   TEXT NOT NULL,
	reason TEXT NOT NULL,
	detail TEXT NOT NULL
);
CREATE INDEX skips_by_site ON skips (site, reason);
