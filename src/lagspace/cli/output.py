"""Files out: each is written whole or not at all."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from lagspace.results.axes import require_matplotlib
from lagspace.runtime.arguments import check_choice

PICTURE_FORMATS = ("png", "svg", "pdf")


def require_writable(path: str, source: str) -> None:
    """Refuse a bad destination before the work, not after it."""
    target = Path(path)
    if target.is_dir() or not target.absolute().parent.is_dir():
        raise ValueError(f"Can't write {path}: it must be a file in a folder that exists.")
    if target.is_file() and (data := _status(source)) and os.path.samestat(target.stat(), data):
        raise ValueError(f"Writing {path} would overwrite the data; choose another name.")


def _status(source: str) -> os.stat_result | None:
    """That of the data's file, which for "-" is whatever the shell has put on standard input."""
    try:
        return os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
    except OSError:
        return None


def picture_format(path: str) -> str:
    """The format that a file's name asks for."""
    require_matplotlib()
    return check_choice(
        "The ending of the --plot file", Path(path).suffix[1:].lower(), PICTURE_FORMATS
    )


def write_whole(path: str, content: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device can't be replaced
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".lagspace-{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        draft.unlink(missing_ok=True)


def picture(draw: Callable[..., Any], form: str = "png") -> bytes:
    """What a `plot(ax=...)` method draws, as a file's content."""
    require_matplotlib()
    from matplotlib.figure import Figure

    figure, content = Figure(figsize=(8, 3.8), layout="constrained"), io.BytesIO()
    draw(ax=figure.subplots())
    figure.savefig(content, format=form, dpi=130)
    return content.getvalue()


def spreadsheet(frame: pd.DataFrame) -> bytes:
    """A table as CSV in which no text can be taken for a formula."""

    def inert(cell: Any) -> Any:
        cell = f"{cell[0]}[{cell[1]}]" if isinstance(cell, tuple) else cell
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
            else cell
        )

    return frame.reset_index().map(inert).rename(columns=inert).to_csv(index=False).encode()
