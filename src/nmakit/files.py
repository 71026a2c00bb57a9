"""Writing outputs: each whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from nmakit.errors import NmakitError

StrPath = str | os.PathLike[str]


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that is an input under any name, is not a file, or is named twice."""
    sources = [path for given in inputs if _exists(path := expanded(given))]
    seen = set()
    for given in outputs:
        path = expanded(given)
        if _exists(path) and any(path.samefile(source) for source in sources):
            raise NmakitError(f"{given} is an input, and is never overwritten. Use another name.")
        if _exists(path) and not path.is_file():
            raise NmakitError(f"Cannot write {given}: it is a folder or a device, not a file.")
        if (real := os.path.realpath(path)) in seen:
            raise NmakitError(f"Two outputs are both called {given}. Give each its own name.")
        seen.add(real)


def write_files(contents: Mapping[Path, bytes], inputs: Iterable[StrPath] = ()) -> None:
    """Write every file beside its place, then move them all in. Folders are made as needed."""
    check_outputs(contents, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for given, content in contents.items():
            path = Path(os.path.realpath(expanded(given)))
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".nmakit-{os.urandom(6).hex()}.part")
            with draft.open("xb") as stream:
                drafts[draft] = path
                if path.exists():  # A private report stays private when it is rewritten.
                    draft.chmod(path.stat().st_mode)
                stream.write(content)
        for draft, given in drafts.items():
            draft.replace(given)
    except (OSError, ValueError) as error:
        raise NmakitError(f"Cannot write {given}: {getattr(error, 'strerror', error)}.") from None
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def expanded(path: StrPath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for an unknown user)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path's own raises for a name that is too long)
