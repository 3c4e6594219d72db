"""The transmitters that are known: one SQLite file for both receivers.

docs/formats.md describes it. Each entry keeps a few bursts beside its template, so that
another model can make its own template from them.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import platformdirs

from rffid.burst import Burst
from rffid.errors import InputError
from rffid.iq.annotations import annotation_of, fields_of
from rffid.model import Model
from rffid.prints import typical
from rffid.template import Template

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"RFID")
_MOST_BYTES = 256e6  # beyond which the aircraft that have been away longest are forgotten
_FEW = 12  # bursts, of which none can be spared
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY, receiver TEXT NOT NULL, name TEXT NOT NULL, settings TEXT NOT NULL,
    model TEXT NOT NULL, template BLOB NOT NULL, taught INTEGER NOT NULL,
    added REAL NOT NULL, heard REAL NOT NULL, UNIQUE (receiver, name, settings)
);
CREATE INDEX IF NOT EXISTS by_absence ON entries (receiver, heard);
CREATE TABLE IF NOT EXISTS bursts (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    rate REAL NOT NULL, annotation TEXT NOT NULL, samples BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS by_entry ON bursts (entry);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IS = "receiver = ? AND name = ? AND settings = ?"


class Key(NamedTuple):
    receiver: str
    name: str  # an address, or an enrolled unit's name
    settings: str  # of the receiver, whose own filter is part of every fingerprint


class Entry(NamedTuple):
    key: Key
    model: str  # the digest of the one that made the template
    template: Template
    added: float  # Unix time
    heard: float


def default_path() -> Path:
    return platformdirs.user_data_path("gr-rffid") / "gallery.sqlite"


def open_gallery(path: str | os.PathLike[str] | None, live: bool) -> "Gallery | None":
    """Without a path, a live run uses the user's own gallery, and a replay none."""
    return Gallery(path or default_path()) if path or live else None


class Gallery:
    """Several processes may share one. A kill at any moment leaves it whole."""

    def __init__(self, path: str | os.PathLike[str], create: bool = True) -> None:
        self.path = Path(path)
        if not (create or self.path.exists()):
            raise InputError(f"there is no gallery at {path}")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # A flowgraph opens it in one thread, and then uses it only in another.
            self._db = sqlite3.connect(self.path.absolute(), 30, check_same_thread=False)
            self._set_up()
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"can't use the gallery {path}: {error}") from error

    def entries(self, receiver: str | None = None, name: str | None = None) -> list[Entry]:
        query = (
            "SELECT receiver, name, settings, model, template, taught, added, heard FROM entries "
            "WHERE {} AND {} ORDER BY receiver, name, settings"
        )
        tests = ("receiver = ?" if receiver else "? IS NULL", "name = ?" if name else "? IS NULL")
        with self.transaction():
            rows = self._db.execute(query.format(*tests), (receiver, name or None)).fetchall()
        return [
            Entry(Key(*row[:3]), row[3], Template.from_bytes(*row[4:6]), *row[6:]) for row in rows
        ]

    def bursts(self, key: Key) -> list[Burst]:
        query = (
            f"SELECT rate, annotation, samples FROM bursts JOIN entries ON id = entry WHERE {_IS}"
        )
        with self.transaction():
            rows = self._db.execute(f"{query} ORDER BY bursts.rowid", key).fetchall()
        return [
            Burst(np.frombuffer(samples, "<c8").copy(), fields_of(orjson.loads(annotation), rate))
            for rate, annotation, samples in rows
        ]

    def template(self, entry: Entry, model: Model) -> Template | None:
        """In `model`'s terms, whichever model made it."""
        if entry.model == model.digest:
            return entry.template
        prints = model.prints_of(self.bursts(entry.key))
        return (
            Template.of(typical(np.array(prints)) if len(prints) > _FEW else prints)
            if prints
            else None
        )

    def put(self, key: Key, model: str, template: Template, bursts: Sequence[Burst]) -> None:
        """Within a `transaction`: add an entry, or replace the one that has this key."""
        self._db.execute(f"DELETE FROM entries WHERE {_IS}", key)
        values = *key, model, template.to_bytes(), template.taught, time.time(), time.time()
        entry = self._db.execute("INSERT INTO entries VALUES (NULL,?,?,?,?,?,?,?,?)", values)
        rows = (
            (entry.lastrowid, fields["rate"], _json(fields), samples.astype("<c8").tobytes())
            for samples, fields in bursts
        )
        self._db.executemany("INSERT INTO bursts VALUES (?,?,?,?)", rows)
        while self._bytes_used() > _MOST_BYTES and self._forget_longest_away():
            pass

    def update(self, key: Key, model: str, template: Template) -> bool:
        """Within a `transaction`. False if the entry has been forgotten meanwhile."""
        change = f"UPDATE entries SET model = ?, template = ?, taught = ?, heard = ? WHERE {_IS}"
        values = model, template.to_bytes(), template.taught, time.time(), *key
        return bool(self._db.execute(change, values).rowcount)

    def forget(self, name: str) -> int:
        with self.transaction():
            return self._db.execute("DELETE FROM entries WHERE name = ?", [name]).rowcount

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.Error as error:  # as an OSError, it ends a run like any full disk
            raise OSError(f"the gallery {self.path} failed: {error}") from error

    def close(self) -> None:
        self._db.close()

    def _set_up(self) -> None:
        # One statement, since another process may be creating the file just now.
        kind, version, tables = self._db.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version, "
            "(SELECT count(*) FROM sqlite_master)"
        ).fetchone()
        if tables and kind != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > FORMAT:
            raise sqlite3.DatabaseError(f"its format is {version}; upgrade gr-rffid")
        if not tables:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(_SCHEMA)
        self._db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")

    def _bytes_used(self) -> int:
        tables = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        query = f"SELECT (page_count - freelist_count) * page_size FROM {tables}"
        return int(self._db.execute(query).fetchone()[0])

    def _forget_longest_away(self) -> bool:
        """Only aircraft, which are learnt again by themselves; never an enrolled unit."""
        oldest = "SELECT id FROM entries WHERE receiver = 'adsb' ORDER BY heard LIMIT 1"
        return bool(self._db.execute(f"DELETE FROM entries WHERE id = ({oldest})").rowcount)


def _json(fields: dict[str, object]) -> str:
    return orjson.dumps(annotation_of(fields), option=orjson.OPT_SERIALIZE_NUMPY).decode()
