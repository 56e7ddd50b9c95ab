import pytest

from spikelab import files
from spikelab.errors import InputError, SpikelabError
from spikelab.text import printable, terminal_is_ascii, to_ascii


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(SpikelabError, match="No space"), files.replacing(target) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("table.csv", "old")]


def test_writing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(mode=0o600)
    link.symlink_to(real)
    files.write_text(link, "new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o600


def test_other_encodings_are_refused_by_name(tmp_path):
    (tmp_path / "a.toml").write_text("n = 1", encoding="utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        files.read_text(tmp_path / "a.toml", 100)


def test_text_is_made_safe_for_terminals():
    assert printable("a\x1b[2J\x9bb\nβ") == "a\\x1b[2J\\x9bb\nβ"
    assert to_ascii("β ≥ √(p/n), café") == "beta >= sqrt(p/n), cafe"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"LANG": "en_GB.UTF-8"}, False),
        ({"LANG": "C", "LC_CTYPE": "C.UTF-8"}, True),
        ({"LANG": "de_DE.utf8", "LC_ALL": "de_DE.ISO-8859-1"}, True),
        ({"LANG": "C.UTF-8", "TERM": "linux"}, True),
    ],
)
def test_ascii_follows_the_locale(monkeypatch, environment, expected):
    for name in ("LANG", "LC_ALL", "LC_CTYPE", "TERM"):
        monkeypatch.setenv(name, environment.get(name, ""))
    assert terminal_is_ascii() == expected
