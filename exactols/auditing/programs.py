"""The file protocol for solvers that are programs. docs/audit-reference.md specifies it."""

from exactols.auditing.answers import Floats


def run_program(command: list[str], X: Floats, y: Floats) -> dict[str, object]:
    """Run `command FOLDER` on a problem, and read the answer that it writes there."""
    # The imports are inside because fault scripts carry a copy of this function.
    import subprocess
    import tempfile
    from collections import deque
    from pathlib import Path

    import numpy as np

    table = np.column_stack([X, y]).astype("<f8")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sizes = f"{X.shape[0]} {X.shape[1]}"
        np.savetxt(folder / "problem.txt", table, fmt="%.17g", header=sizes, comments="")
        (folder / "problem.bin").write_bytes(np.array(X.shape, "<f8").tobytes() + table.tobytes())
        with subprocess.Popen([*command, name], stderr=subprocess.PIPE) as process:
            complaint = b" ".join(deque(process.stderr or (), maxlen=3)).decode(errors="replace")
        if process.returncode:
            said = f": {complaint}" if complaint else ""
            raise ChildProcessError(f"exited with status {process.returncode}{said}")
        if not (folder / "answer.txt").is_file():
            raise ChildProcessError("wrote no answer.txt")
        words = (folder / "answer.txt").read_text("utf-8-sig").replace(",", " ").split()

    values: list[float] = []
    parts = {"coef": values}
    for word in words:
        if word in ("coef", "se", "r_squared", "rank", "df_resid"):
            values = parts.setdefault(word, [])
            continue
        try:
            digits = "nan" if word == "NA" else word
            values.append(float.fromhex(digits) if "0x" in word.lower() else float(digits))
        except ValueError:
            raise ChildProcessError(f"wrote `{word}` in answer.txt, which is no number") from None
    return {
        key: found[0] if len(found) == 1 and key not in ("coef", "se") else found
        for key, found in parts.items()
    }
