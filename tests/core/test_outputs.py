"""An output never destroys anything, and one that can't be written is refused before the work."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fuzz import zipped

import oovimpute
from oovimpute import OovImputeError, Vectors, load
from oovimpute.cli import main
from oovimpute.core.outputs import filling

TABLE = Vectors(["a", "b"], [[1, 2], [3, 4]])


@pytest.fixture
def refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    TABLE.save("t.txt")
    Path("c.txt").write_text("a b c")
    for work in ("impute", "load"):
        monkeypatch.setattr(oovimpute, work, lambda *_, **__: pytest.fail("the work began"), raising=False)

    def refused(command, message):
        before = {path: path.lstat()[:3] + path.lstat()[6:7] for path in Path().rglob("*")}
        assert main(command.split()) == 1
        assert re.fullmatch(f"oovimpute: error: .*{message}.*\n", capsys.readouterr().err)
        assert {path: path.lstat()[:3] + path.lstat()[6:7] for path in Path().rglob("*")} == before

    return refused


@pytest.mark.parametrize(
    "command",
    [
        "report t.txt z.zip/c.txt -o z.zip",
        "report z.zip/t.txt c.txt -o z.zip",
        "impute t.txt ~/c.txt -o c.txt",
        "impute t.txt c.txt -o hard.txt",
        "impute t.txt linked -o c.txt",
        "impute t.txt c.txt -o linked/soft.txt",
        "convert ./linked/../t.txt t.txt",
    ],
)
def test_an_input_by_any_route(refused, command):
    Path("z.zip").write_bytes(zipped({"c.txt": "a", "t.txt": "a 1 2"}))
    Path("hard.txt").hardlink_to("c.txt")
    Path("linked").mkdir()
    Path("linked/soft.txt").symlink_to("../c.txt")
    refused(command, "one of the inputs")


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_an_input_through_standard_input(refused, name):
    with Path("c.txt").open() as corpus:
        command = [sys.executable, "-m", "oovimpute", "impute", "t.txt", name, "-o", "c.txt"]
        done = subprocess.run(command, stdin=corpus, capture_output=True, text=True)
    assert (done.returncode, "one of the inputs" in done.stderr, Path("c.txt").read_text()) == (1, True, "a b c")


@pytest.mark.parametrize("command", ["impute t.txt c.txt -o", "report t.txt c.txt -o", "convert t.txt"])
@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("o.vec", os.mkfifo, "a pipe"),
        ("o.vec", lambda path: path.touch(0o444), "read-only"),
        ("o.vec", Path.mkdir, "a directory"),
        ("o.vec", lambda path: path.symlink_to(path), "symbolic links"),
        ("x" * 300 + ".vec", lambda _: None, "too long"),
        ("c.txt/o.vec", lambda _: None, "Not a directory"),
        ("/proc/o.vec", lambda _: None, "can't write"),  # Read-only for root too.
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_written(refused, command, name, make, message):
    make(Path(name))
    refused(f"{command} {name}", message)
    with pytest.raises(OovImputeError, match=message):
        TABLE.save(name)


def test_a_word_that_the_format_cannot_hold(refused):
    Path("c.jsonl").write_text(json.dumps({"text": ["a", "new york"]}))
    refused("impute t.txt c.jsonl --column text -o o.vec", "can't hold the word 'new york'")


@pytest.mark.parametrize("name", ["o.oov", "o.vec"])
@pytest.mark.parametrize(("stop", "drafts"), [(signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGKILL, 1)])
def test_drafts_after_a_stop(tmp_path, name, stop, drafts):
    (tmp_path / name).write_text("old")
    code = f"""if True:
        import os, signal, oovimpute
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.fsync = lambda _: signal.raise_signal({int(stop)})
        oovimpute.Vectors(["a"], [[1]]).save("{name}")"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -stop
    assert ((tmp_path / name).read_text(), len(list(tmp_path.iterdir()))) == ("old", 1 + drafts)


def test_on_windows_a_loaded_file_is_not_held_open(tmp_path, monkeypatch):
    """Windows refuses to replace a file that is mapped."""
    TABLE.save(path := tmp_path / "a.oov")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        table = load(path)
    assert isinstance(table.array.base.base, bytes)
    table.save(path)
    assert load(path) == TABLE


@pytest.mark.parametrize("exists", [True, False])
def test_a_folder_is_filled_and_never_replaced(tmp_path, exists):
    """Windows refuses to replace a folder, even an empty one."""
    folder = tmp_path / "model"
    identity = exists and (folder.mkdir() or folder.stat().st_ino)
    with pytest.raises(ZeroDivisionError), filling(folder) as draft:
        (draft / "half").write_text(str(1 / 0))
    assert list(tmp_path.rglob("*")) == [folder] * exists
    with filling(folder) as draft:
        (draft / "weights").write_text("all")
    assert (list(folder.iterdir()), identity in (False, folder.stat().st_ino)) == ([folder / "weights"], True)
    with pytest.raises(OovImputeError, match="isn't empty"), filling(folder):
        pass
