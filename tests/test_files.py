"""A write that fails leaves the old file whole, and nothing else behind."""

import pytest

from plp import PlpError
from plp.files import write_whole


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_keeps_the_old_file(tmp_path, failure):
    def chunks():
        yield "new"
        raise failure

    path = tmp_path / "answers.txt"
    path.write_text("old")
    with pytest.raises((KeyboardInterrupt, PlpError)):
        write_whole(path, chunks())
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "answers.txt", tmp_path / "link"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_whole(link, ["é", b"\n"])
    assert link.is_symlink()
    assert path.read_bytes() == "é\n".encode()
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(PlpError, match=r"cannot write .*nowhere.*No such file"):
        write_whole(tmp_path / "nowhere" / "answers.txt", ["new"])
