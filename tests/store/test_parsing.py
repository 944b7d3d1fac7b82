import pytest

from autodecision.errors import DamagedFile
from autodecision.journal.events import read_event
from autodecision.store import tribunal_log
from autodecision.store.folder import FolderStore


@pytest.mark.parametrize(
    ("folder", "read"), [("tribunal", tribunal_log.find), ("journal", read_event)]
)
@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"format": 99, "type": "new"}', "a later version"), (b'{"format": 0.5}', "is damaged")],
)
async def test_a_later_format_is_told_from_damage(tmp_path, folder, read, content, cause):
    store = FolderStore(tmp_path)
    await store.put(f"{folder}/one.json", content)
    with pytest.raises(DamagedFile, match=f"one.json.*{cause}"):
        await read(store, "one")
