"""A byte search of a folder, as someone would make who doubts a deletion."""


def traces(folder, *words):
    """The paths under `folder` that hold one of the words, or have one in their name."""
    found = []
    for path in sorted(folder.rglob("*")):
        place = path.relative_to(folder).as_posix()
        content = place.encode() + (path.read_bytes() if path.is_file() else b"")
        found += [place] * any(word.lower().encode() in content.lower() for word in words)
    return found
