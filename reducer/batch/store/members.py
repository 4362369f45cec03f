"""The table `members`: which files, uploads and findings a batch or the service has, and the case of each."""

import os
from typing import Literal, NamedTuple

from reducer.batch.store.database import Database
from reducer.batch.store.records import CASE_COLUMNS, SERVICE_SCOPE, Case, Member, Origin
from reducer.batch.tasks import Rank

_WITH_CASES = "members JOIN cases ON id = case_id"
_IS_LISTED_INPUT = "origin = 'input' AND role = 'listed'"
_UPLOADS = f"{_WITH_CASES} WHERE scope = {SERVICE_SCOPE} AND {_IS_LISTED_INPUT}"
_MAX_RIVALS = 200  # a new case seldom beats this many, and a service may hold any number

Role = Literal["listed", "unlisted", "unlisted finding"]
"""schema.sql says what they mean."""


class FailingMember(NamedTuple):
    """A member as it is put in a bucket."""

    origin: Origin
    role: Role
    name: str
    case: Case


class File(NamedTuple):
    """A listed input of a batch."""

    absolute_path: str
    name: str
    case_id: int


class Members:
    """Lists cases by whom they belong to. A path, a job or a finding's key has one member in each scope."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add_file(self, scope: int, path: str, case_id: int) -> None:
        self.set_file(scope, File(os.path.abspath(path), path, case_id))

    def set_file(self, scope: int, file: File) -> None:
        """It replaces what the scope had at that path."""
        with self._db.transaction():
            self.remove_file(scope, file.absolute_path, unless_case=file.case_id)
            self._add(scope, "input", os.fsencode(file.absolute_path), os.fsencode(file.name), file.case_id)

    def remove_file(self, scope: int, absolute_path: str, unless_case: int | None = None) -> None:
        """If its case fails, that stays as an unlisted member, so that no bug is lost with its files."""
        where = "scope = ? AND origin = 'input' AND place = ? AND case_id IS NOT ?"
        values = scope, os.fsencode(absolute_path), unless_case
        with self._db.transaction():
            failing = f"SELECT case_id, name FROM {_WITH_CASES} WHERE {where} AND status = 'failing'"
            for case_id, name in self._db.rows(failing, *values):
                self.add_unlisted(scope, case_id, os.fsdecode(name))
            self._db.write(f"DELETE FROM members WHERE {where}", *values)

    def replace_case(self, old: int, new: int) -> None:
        self._db.write("UPDATE members SET case_id = ? WHERE case_id = ?", new, old)

    def profile_ids(self, scope: int) -> list[int]:
        return self._db.column(f"SELECT DISTINCT profile FROM {_WITH_CASES} WHERE scope = ?", scope)

    def remove_unexported(self, scope: int, profile_id: int) -> None:
        unexported = "SELECT id FROM cases WHERE profile = ? AND export != 'done'"
        self._db.write(f"DELETE FROM members WHERE scope = ? AND case_id IN ({unexported})", scope, profile_id)

    def files(self, scope: int) -> list[File]:
        rows = self._db.rows(f"SELECT place, name, case_id FROM members WHERE scope = ? AND {_IS_LISTED_INPUT}", scope)
        return [File(os.fsdecode(place), os.fsdecode(name), case_id) for place, name, case_id in rows]

    def add_unlisted(self, scope: int, case_id: int, name: str = "", *, is_finding: bool = False) -> None:
        role: Role = "unlisted finding" if is_finding else "unlisted"
        self._add(scope, "input", f"{role} {case_id}".encode(), os.fsencode(name), case_id, role)

    def add_upload(self, name: str, case_id: int) -> None:
        self._add(SERVICE_SCOPE, "input", str(case_id).encode(), name.encode(errors="replace"), case_id)

    def add_finding(self, scope: int, key: str, case_id: int) -> None:
        self._add(scope, "finding", key.encode(), b"", case_id)

    def _add(self, scope: int, origin: Origin, place: bytes, name: bytes, case_id: int, role: Role = "listed") -> None:
        sql = "INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?)"
        self._db.write(sql, scope, origin, place, name, case_id, role)

    def inputs(self, scope: int) -> list[Member]:
        """The listed ones, in the order of their names."""
        rows = self._db.rows(
            f"SELECT name, {CASE_COLUMNS} FROM {_WITH_CASES} WHERE scope = ? AND {_IS_LISTED_INPUT} ORDER BY name",
            scope,
        )
        return [Member("input", os.fsdecode(name), Case(*columns)) for name, *columns in rows]

    def failing(self, scope: int | None) -> list[FailingMember]:
        """Those of one scope or of all. Reduced cases come first, and then smaller ones before larger."""
        rows = self._db.rows(
            f"""SELECT origin, role, name, {CASE_COLUMNS} FROM {_WITH_CASES}
                WHERE status = 'failing' AND scope = coalesce(?, scope)
                ORDER BY instructions IS NULL, instructions, coalesce(best_size, size), best_digest, digest, name""",
            scope,
        )
        return [FailingMember(origin, role, os.fsdecode(name), Case(*columns)) for origin, role, name, *columns in rows]

    def failing_input_cases(self, scope: int) -> list[Case]:
        """Each case once, the smallest input first."""
        rows = self._db.rows(
            f"""SELECT {CASE_COLUMNS} FROM cases WHERE status = 'failing'
                AND id IN (SELECT case_id FROM members WHERE scope = ? AND origin = 'input') ORDER BY size, digest""",
            scope,
        )
        return [Case(*row) for row in rows]

    def lowest_ranks(self, scope: int, case: Case) -> dict[tuple[str, str], Rank]:
        """Of the latest inputs that are fully reduced under this case's profile, by key and operations.

        Once the case's own failure is known, only those with its key are read.
        """
        rows = self._db.rows(
            f"""SELECT key, operations, instructions, best_size, best_digest, digest FROM cases
                WHERE key = coalesce(?, key) AND profile = ? AND id != ? AND reduction = 'done' AND reason = ''
                AND outdated IS NULL AND instructions IS NOT NULL AND operations IS NOT NULL
                AND EXISTS (SELECT 1 FROM members WHERE case_id = id AND scope = ? AND {_IS_LISTED_INPUT})
                ORDER BY id DESC LIMIT {_MAX_RIVALS}""",
            case.key,
            case.profile,
            case.id,
            scope,
        )
        lowest: dict[tuple[str, str], Rank] = {}
        for key, operations, *columns in rows:
            rank = Rank(*columns)
            lowest[key, operations] = min(rank, lowest.get((key, operations), rank))
        return lowest

    def has_failure(self, scope: int, key: str) -> bool:
        sql = f"SELECT 1 FROM {_WITH_CASES} WHERE scope = ? AND key = ? AND status = 'failing' LIMIT 1"
        return bool(self._db.value(sql, scope, key))

    def finding_keys(self, scope: int) -> set[str]:
        places = self._db.column("SELECT place FROM members WHERE scope = ? AND origin = 'finding'", scope)
        return {place.decode() for place in places}

    def names_with_failure(self, key: str) -> list[str]:
        """From all scopes."""
        return [os.fsdecode(name) for name in self._db.column(f"SELECT name FROM {_WITH_CASES} WHERE key = ?", key)]

    def name_of(self, case_id: int) -> str:
        """The name of one input with that case, as printable text. It is empty if only findings have the case."""
        sql = "SELECT name FROM members WHERE case_id = ? AND origin = 'input' ORDER BY role != 'listed'"
        name: bytes | None = self._db.value(sql, case_id)
        return name.decode(errors="replace") if name else ""

    def is_upload(self, case_id: int) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM {_UPLOADS} AND id = ?", case_id))

    def queued_upload_count(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM {_UPLOADS} AND reduction = 'queued'"))
