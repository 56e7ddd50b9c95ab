"""A run's SQLite file. Trials and studies are only ever added to it.

It keeps SQLite's rollback journal, because write-ahead logging does not work on network file systems. Each
operation has its own short connection, so any thread may call it and readers never hold up the writer.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from spikelab import files
from spikelab.errors import InputError, SpikelabError

FORMAT = 1
APPLICATION_ID = 0x53504B4C  # "SPKL"

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
BEGIN;
CREATE TABLE state (name TEXT, status TEXT, started REAL, done INTEGER, total INTEGER, seconds_left REAL);
CREATE TABLE revisions (
    started REAL, preset_name TEXT, title TEXT, kind TEXT, trials INTEGER,
    seed INTEGER, fingerprint TEXT, basis TEXT, versions TEXT, plugins TEXT, preset TEXT, attachments TEXT
);
CREATE TABLE blocks (id TEXT PRIMARY KEY, basis TEXT, metrics TEXT, series BLOB);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, block TEXT, first INTEGER, size INTEGER, data BLOB, UNIQUE (block, first, size)
);
COMMIT;
"""


class State(NamedTuple):
    name: str
    status: str
    """As the writer left it: `running`, `stopped` or `finished`."""
    started: float
    """When it was last started or resumed."""
    done: int
    """Trials stored, summed over the series."""
    total: int
    seconds_left: float | None


class Revision(NamedTuple):
    """The study that a run was set to at some time."""

    started: float
    preset_name: str
    title: str
    kind: str
    trials: int
    seed: int
    fingerprint: str
    """Equal for studies that ask for the same numbers."""
    basis: str
    """What all its series depend on: experiment, code version, seed and random streams."""
    versions: str
    plugins: str
    preset: str
    attachments: str


class Block(NamedTuple):
    """A fixed list of series that share noise."""

    id: str
    basis: str
    metrics: Sequence[str]
    keys: Sequence[str]


class Chunk(NamedTuple):
    """Consecutive trials of one block."""

    block: str
    first: int
    size: int
    data: bytes = b""


Record = TypeVar("Record", State, Revision)


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._connection() as db:
            application, version = (
                db.execute(f"PRAGMA {each}").fetchone()[0] for each in ("application_id", "user_version")
            )
        if application != APPLICATION_ID:
            raise InputError(f"{path} is not a spikelab run")
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, later than this spikelab's {FORMAT}; upgrade spikelab"
            )

    @classmethod
    def create(cls, path: Path, state: State, revision: Revision) -> "Store":
        """The file appears whole or not at all."""
        with files.replacing(path) as draft:
            try:
                with closing(sqlite3.connect(draft)) as db:
                    db.execute("PRAGMA journal_mode = OFF")
                    db.executescript(_SCHEMA)
                    _insert(db, "state", state)
                    _insert(db, "revisions", revision)
                    db.commit()
            except sqlite3.OperationalError as error:
                raise OSError(str(error)) from None
        return cls(path)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        # Never read-only: after a crash, reading starts by rolling back.
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=120, check_same_thread=False)) as db, db:
                db.execute("PRAGMA trusted_schema = OFF")
                yield db
        except sqlite3.Error as error:
            cause = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if cause == "SQLITE_NOTADB":
                raise InputError(f"{self.path} is not a spikelab run") from None
            if cause.startswith(("SQLITE_CORRUPT", "SQLITE_ERROR")):
                raise self.damaged(error) from None
            raise SpikelabError(f"cannot use {self.path}: {error}") from None

    def damaged(self, reason: object) -> InputError:
        return InputError(f"{self.path} is damaged ({reason}); it was left as it is")

    def _one(self, query: str, *arguments: Any) -> tuple[Any, ...]:
        with self._connection() as db:
            row: tuple[Any, ...] | None = db.execute(query, arguments).fetchone()
        if row is None:
            raise self.damaged("a record is missing")
        return row

    def _record(self, kind: type[Record], query: str, *arguments: Any) -> Record:
        """A row as a named tuple. SQLite would let a column hold any type."""
        row, types = self._one(query, *arguments), kind.__annotations__.values()
        if len(row) != len(types) or not all(map(isinstance, row, types)):
            raise self.damaged("a record is malformed")
        return kind(*row)

    def state(self) -> State:
        return self._record(State, "SELECT * FROM state")

    def revision_count(self) -> int:
        return int(self._one("SELECT count(*) FROM revisions")[0])

    def revision(self, number: int | None = None) -> Revision:
        """Numbered from 1; by default the latest."""
        number = number or self.revision_count()
        return self._record(Revision, "SELECT * FROM revisions WHERE rowid = ?", number)

    def block(self, name: str) -> Block:
        _, basis, metrics, series = self._one("SELECT * FROM blocks WHERE id = ?", name)
        return Block(name, basis, metrics.split(), self.inflate(series).decode().split("\n"))

    def inflate(self, data: bytes) -> bytes:
        """Stored arrays are compressed, which gives each a checksum."""
        try:
            return zlib.decompress(data)
        except (zlib.error, TypeError):
            raise self.damaged("stored trials fail their checksum") from None

    def index(self, after: int = 0) -> list[tuple[int, Chunk]]:
        """The number and extent of each chunk added after chunk `after`, without its data."""
        with self._connection() as db:
            rows = db.execute("SELECT id, block, first, size FROM chunks WHERE id > ? ORDER BY id", (after,))
            return [(number, Chunk(*extent)) for number, *extent in rows]

    @contextmanager
    def reading(self) -> Iterator[Callable[[int], bytes]]:
        with self._connection() as db:
            yield lambda number: self.inflate(
                db.execute("SELECT data FROM chunks WHERE id = ?", (number,)).fetchall()[0][0]
            )

    def verify(self) -> None:
        """Refuse a damaged file before anything is written to it."""
        (verdict,) = self._one("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise self.damaged(verdict.splitlines()[-1])
        self.state()
        with self.reading() as read:
            for number, _ in self.index():
                read(number)

    def add(
        self,
        state: State,
        chunks: Sequence[Chunk] = (),
        blocks: Sequence[Block] = (),
        revision: Revision | None = None,
    ) -> None:
        """One transaction. Adding a block or chunk that is there changes nothing."""
        with self._connection() as db:
            db.execute("DELETE FROM state")
            _insert(db, "state", state)
            if revision:
                _insert(db, "revisions", revision)
            for block in blocks:
                series = zlib.compress("\n".join(block.keys).encode(), 1)
                _insert(db, "blocks", (block.id, block.basis, " ".join(block.metrics), series))
            for chunk in chunks:
                _insert(db, "chunks", (None, *chunk))

    def copy_to(self, path: Path) -> None:
        """A consistent copy, also of a run that is being written."""
        with (
            files.replacing(path) as draft,
            self._connection() as db,
            closing(sqlite3.connect(draft)) as copy,
        ):
            db.backup(copy)


def _insert(db: sqlite3.Connection, table: str, row: Sequence[Any]) -> None:
    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
