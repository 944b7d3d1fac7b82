import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.text.material import whole_text
from autodecision.documents.prose import text_document
from autodecision.documents.reading import read_documents
from autodecision.errors import BadInput
from autodecision.protocols.commit_decisions import decisions_in
from autodecision.protocols.git import read_change
from tests.support.repository import commit, git

MOST = 1 << 20


@pytest.fixture
def repository(tmp_path):
    """The branch `topic` is checked out, and `trunk` has moved on since it began."""
    commit(tmp_path, {"notes.md": "```\nold\n\n"})
    git(tmp_path, "checkout", "-b", "trunk")
    commit(tmp_path, {"later.py": "LATER = 1\n"}, "Add later")
    git(tmp_path, "checkout", "-b", "topic", "trunk~")
    commit(tmp_path, {"notes.md": "```\nnew \n\n"}, "Say new")
    git(tmp_path, "config", "diff.suppressBlankEmpty", "true")
    return tmp_path


@pytest.mark.parametrize("revisions", ["trunk..HEAD", "trunk...topic", "trunk..", "trunk", "@^!"])
def test_every_kind_of_range_starts_at_the_merge_base(repository, revisions):
    change, diff = read_change(repository, revisions, MOST)
    assert diff.endswith(b"@@\n ```\n-old\n+new \n \n")
    assert b"later" not in diff
    assert [change.base, change.head] == git(repository, "rev-parse", "@~", "@").split()
    assert [(each.id, each.subject) for each in change.commits] == [(change.head, "Say new")]


def test_a_single_revision_takes_in_uncommitted_work_in_its_own_encoding(repository):
    (repository / "notes.md").write_bytes(b"caf\xe9\r\n")
    change, diff = read_change(repository, "HEAD", MOST)
    assert (change.working_tree, change.commit_count) == (True, 0)
    assert diff.endswith(b"+caf\xe9\r\n")


def test_unrelated_histories_and_a_large_diff_are_refused(repository):
    with pytest.raises(BadInput, match="over the limit"):
        read_change(repository, "trunk..topic", 50)
    git(repository, "checkout", "--orphan", "apart")
    commit(repository, {"other.md": "other"})
    with pytest.raises(BadInput, match="no commit in common"):
        read_change(repository, "trunk..apart", MOST)


@pytest.mark.parametrize("revisions", ["trunk..topic", "trunk...topic"])
def test_the_tribunal_reviews_only_the_branch_and_gets_its_diff_unchanged(repository, revisions):
    [found] = decisions_in(revisions, repository)
    assert found.decision == "Say new"
    assert found.question.context.endswith("@@\n ```\n-old\n+new \n \n````")


@given(st.lists(st.sampled_from(["\n", "\n", " ", "\r", " - name:", "x" * 1999, "y " * 1100])))
def test_a_text_in_passages_is_still_the_same_text(pieces):
    assert whole_text(text_document("a.diff", text := "".join(pieces))) == text


def test_an_attached_file_keeps_its_indentation_where_a_passage_starts(tmp_path):
    (path := tmp_path / "change.txt").write_text(" - name: unchanged\n" * 500)
    [document] = read_documents([path])
    assert len(document.passages) > 1
    assert whole_text(document) == path.read_text().rstrip()
