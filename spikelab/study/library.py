"""Finding presets by name: those that ship with spikelab, and those that the user saved."""

from pathlib import Path
from typing import NamedTuple

from spikelab import files
from spikelab.errors import InputError, unknown
from spikelab.study.preset import Preset

DEFAULT = "quickstart"

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package, a checkout beside it.
BUILT_IN = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"


class PresetInfo(NamedTuple):
    name: str
    source: str
    """`built-in` or `saved`."""
    kind: str
    title: str
    description: str
    path: Path


def saved_folder() -> Path:
    return files.home() / "presets"


def preset_paths() -> dict[str, Path]:
    """By name. A saved preset hides a built-in one of the same name."""
    return {
        path.stem: path for folder in (BUILT_IN, saved_folder()) for path in sorted(folder.glob("*.toml"))
    }


def list_presets() -> list[PresetInfo]:
    """The default preset, then the other built-in ones, then the saved ones."""
    found = []
    for name, path in sorted(preset_paths().items(), key=lambda item: item[0] != DEFAULT):
        try:
            preset = Preset.read(path)
            about = [
                str(preset.get(place) or "") for place in (("model", "kind"), ("title",), ("description",))
            ]
        except InputError as error:
            about = ["", "(does not load)", str(error)]
        kind, title, description = about
        source = "built-in" if path.parent == BUILT_IN else "saved"
        found.append(PresetInfo(name, source, kind.lower(), title, description.strip(), path))
    return found


def find_preset(source: str | Path) -> Preset:
    """The preset with this name or path; `-` is standard input."""
    if source == "-":
        return Preset.read(None)
    path, known = Path(source).expanduser(), preset_paths()
    if isinstance(source, str) and path.suffix.lower() != ".toml" and "/" not in source:
        for name in (source, source.lower()):
            if name in known:
                return Preset.read(known[name])
        if len(source) > 200 or not path.is_file():
            raise unknown("preset", source, known)
    return Preset.read(path)
