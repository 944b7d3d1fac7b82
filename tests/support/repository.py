import subprocess


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files, message="Change things"):
    """Commit these files, ignored or not, in a repository that is made if need be."""
    write_files(folder, files)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "-f", *files], [*identity, "commit", "-qm", message]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def git(folder, *words):
    """What git prints, with its line ends as they are."""
    done = subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode()
