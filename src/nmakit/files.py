"""Writing outputs: all of them whole or none at all, and never over an input."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from nmakit.errors import NmakitError

StrPath = str | os.PathLike[str]

# What Windows forbids in a name, which includes all that other systems do. A leading dot hides a
# file, and a leading tilde can mean a home folder.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[.~]|[. ]\Z')
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|\Z)", re.I)
# File systems allow 255 bytes, and the rest of the name needs some.
_LONGEST_STEM = 200


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that is an input under any name, cannot be a file, or is named twice."""
    sources = [path for given in inputs if exists(path := expanded(given))]
    files: dict[str, StrPath] = {}
    folders: set[str] = set()
    for given in outputs:
        path = destination(given)
        if exists(path) and any(path.samefile(source) for source in sources):
            raise NmakitError(f"{given} is an input, and is never overwritten. Use another name.")
        if exists(path) and not path.is_file():
            raise NmakitError(f"Cannot write {given}: it is a folder or a device, not a file.")
        if (key := _folded(str(path))) in files:
            raise NmakitError(f"Two outputs are both called {given}. Give each its own name.")
        files[key] = given
        folders.update(_folded(str(folder)) for folder in path.parents)
    if both := [given for key, given in files.items() if key in folders]:
        raise NmakitError(f"{both[0]} cannot be both a file and the folder of another output.")


def write_files(contents: Mapping[Path, bytes], inputs: Iterable[StrPath] = ()) -> None:
    """Write every file beside its place, then move them all in. Folders are made as needed."""
    check_outputs(contents, inputs)
    with ExitStack() as undo:
        try:
            drafts = {}
            for given, content in contents.items():
                drafts[given] = _draft(destination(given), content, undo)
            for given, draft in drafts.items():
                draft.replace(destination(given))
        except OSError as error:
            raise NmakitError(f"Cannot write {given}: {error.strerror}.") from None
        undo.pop_all()


def _draft(path: Path, content: bytes, undo: ExitStack) -> Path:
    for folder in reversed(path.parents):
        if not exists(folder):
            folder.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, folder)
    draft = path.with_name(f".nmakit-{os.urandom(6).hex()}.part")
    with draft.open("xb") as stream:
        undo.callback(draft.unlink, missing_ok=True)
        # Opening finds a name that is too long, or a file that Word has locked, before any moves.
        with suppress(FileNotFoundError), path.open("r+b"):
            draft.chmod(path.stat().st_mode)  # A private report stays private.
        stream.write(content)
    return draft


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def destination(given: StrPath) -> Path:
    """Where a write to this path lands, after `~`, links and `..`. Checks must look there."""
    try:
        path = os.path.realpath(expanded(given))
    except ValueError:
        raise NmakitError(f"{os.fspath(given)!r} cannot be the name of a file.") from None
    if os.path.realpath(path) != path:  # At a loop, realpath leaves the later links unresolved.
        raise NmakitError(f"Cannot write {given}: its links form a loop.")
    return Path(path)


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """For each name, a part of a file name that every system accepts and that no other shares."""
    stems = {name: _portable(name) for name in names}
    uses = Counter(map(_folded, stems.values()))
    # A number would pass from one name to another when the names were reordered.
    return {
        name: f"{stem}-{_short_hash(name)}" if uses[_folded(stem)] > 1 else stem
        for name, stem in stems.items()
    }


def _short_hash(name: str) -> str:
    import hashlib  # It loads OpenSSL, which `--help` does not need.

    return hashlib.sha256(name.encode()).hexdigest()[:6]


def _portable(name: str) -> str:
    stem = _FORBIDDEN.sub("_", name.encode()[:_LONGEST_STEM].decode(errors="ignore"))
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def _folded(name: str) -> str:
    """Windows and macOS ignore letter case, and macOS also how an accent is encoded."""
    return unicodedata.normalize("NFC", name).upper().casefold()


def expanded(path: StrPath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for an unknown user)


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path's own raises for a name that is too long)
