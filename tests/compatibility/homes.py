"""The homes that releases recorded."""

import json
import zipfile
from pathlib import Path

FINISHED = Path(__file__).with_name("format-1.zip")
UNFINISHED = Path(__file__).with_name("format-1-unfinished.zip")
RECORDINGS = sorted(Path(__file__).parent.glob("format-*.zip"))


def unpack_home(recording, folder):
    """Returns `home` in this folder. For a test's `tmp_path`, that is the test's own home."""
    with zipfile.ZipFile(recording) as archive:
        archive.extractall(folder, [n for n in archive.namelist() if n.startswith("home/")])
    return folder / "home"


def manifest_of(recording):
    with zipfile.ZipFile(recording) as archive:
        return json.loads(archive.read("manifest.json"))


def holds(found, stored):
    """Whether all that was stored is still there. Fields may have been added, at any depth.

    A document's `format` is left out, since one that is read takes today's.
    """
    if isinstance(stored, dict) and isinstance(found, dict):
        keys = stored.keys() - {"format"}
        return all(key in found and holds(found[key], stored[key]) for key in keys)
    if isinstance(stored, list) and isinstance(found, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored
