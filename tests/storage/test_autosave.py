import errno
import os
import stat

import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.data import atomic
from rejectwidgets.storage.autosave import Autosave, StudyFiles
from rejectwidgets.storage.workspace import Card, Workspace
from tests.deployment.streams import table


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work")


def first_tab(workspace, **options):
    study = rw.Study(table(300), "outcome", model=LogisticRegression(), **options)
    saver = Autosave(study, workspace, workspace.new(Card("study", "loans")), lambda: None)
    saver.wait()
    return study, saver


def another_tab(workspace, entry):
    study = (files := StudyFiles(entry.folder)).read(())
    return study, Autosave(study, workspace, entry, lambda: None, files)


def on_disk(saver):
    saver.wait()
    return StudyFiles(saver.entry.folder).read(())


def files_of(saver):
    saver.wait()
    return {path.name: path.stat().st_ino for path in saver.entry.folder.glob("*.zip*")}


@pytest.mark.parametrize("folds", [None, 3])
def test_every_change_comes_back(workspace, folds):
    study, saver = first_tab(workspace, folds=folds)
    assert not on_disk(saver).trained
    for change in (
        study.train,
        lambda: setattr(study, "costs", rw.Costs(reject=0.1)),
        lambda: study.adopt_threshold(max_reject_rate=0.1),
        lambda: setattr(study, "calibration", "sigmoid"),
        lambda: setattr(study, "estimator", LogisticRegression(C=0.5)),
        study.undo,
    ):
        change()
        back = on_disk(saver)
        assert (back.policy, back.estimator.C) == (study.policy, study.estimator.C)
        assert back.decisions().equals(study.decisions()) and not saver.saving


def test_a_run_is_saved_where_it_pauses_and_so_is_a_moved_prototype(workspace):
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)
    study = rw.Study(rw.example("moons", n_rows=100), "label", model=model)
    saver = Autosave(study, workspace, workspace.new(Card("study", "moons")), lambda: None)
    while not study.trained:
        study.training.step()
    assert on_disk(saver).decisions().equals(study.decisions())
    study.train().move_prototype(0, [2.0, 2.0])
    assert on_disk(saver).classifier.prototypes_[0] == pytest.approx([2, 2])


def test_a_cost_edit_rewrites_only_the_head_even_after_a_reload(workspace):
    study, saver = first_tab(workspace)
    study.train()
    for reject in (0.1, 0.3):
        before = files_of(saver)
        study.costs = rw.Costs(reject=reject)
        assert {name for name, _ in files_of(saver).items() ^ before.items()} == {"head.zip"}
        study, saver = another_tab(workspace, saver.entry)
    study.reset()
    assert {name.split("-")[0] for name in files_of(saver)} == {"head.zip", "dataset", "model0"}


@pytest.mark.parametrize("n_written", [0, 1, 2])
def test_a_full_disk_leaves_the_last_whole_study_until_there_is_room(
    workspace, monkeypatch, n_written
):
    study, saver = first_tab(workspace)
    before, room = files_of(saver), iter(range(n_written))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(atomic.os, "fsync", fsync)
        study.train()
        assert not on_disk(saver).trained and files_of(saver) == before
        assert "No space left" in str(saver.error)
    saver.save()
    assert on_disk(saver).trained and saver.error is None


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_second_of_two_tabs_goes_on_in_a_copy(workspace, is_deleted):
    study, saver = first_tab(workspace)
    other, other_saver = another_tab(workspace, saver.entry)
    study.costs = rw.Costs(reject=0.1)
    saver.wait()
    if is_deleted:
        workspace.delete(saver.entry)
    other.costs = rw.Costs(reject=0.3)
    assert on_disk(other_saver).costs.reject == 0.3 and other_saver.original == "loans"
    assert is_deleted or on_disk(saver).costs.reject == 0.1
    assert len(workspace.entries()) == 2 - is_deleted


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_the_folder_is_private_and_never_one_with_other_files(tmp_path):
    (tmp_path / "open").mkdir(mode=0o755)
    assert stat.S_IMODE(Workspace(tmp_path / "open").folder.stat().st_mode) == 0o700
    with pytest.raises(FileExistsError, match="holds other files"):
        Workspace(tmp_path)
