"""We replace only our own earlier output of the same kind, and never a run's files from outside."""

import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

import evo
from evo import eval as evaluate
from evo import export, imitate, plot, run, tournament, watch
from evo.analysis.style import COLOURS, new_figure, save_figure
from evo.exports.formats import SUFFIXES
from evo.store import file_kinds
from evo.store.outputs import require_replaceable
from tests.support.runs import SMALL, SMALL_WORDS

TOURNAMENT = "game=othello random greedy episodes=2 out=mine"
IMITATE = "game=snake game.size=6 teacher=greedy games=2 out=mine"
NEW_RUN = f"{' '.join(SMALL_WORDS)} generations=1 backend=local out=mine"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def call(command, words, run_folder):
    return command.main([word.replace("RUN", str(run_folder.path)) for word in words.split()])


def write(name, text="My own work.\n"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(
    ("command", "words", "name"),
    [
        *(
            (plot, "RUN out=mine/a.pdf", name)
            for name in ("a.pdf", "report.html", "comparison.csv")
        ),
        (plot, "RUN out=mine", "score.png"),
        (plot, "RUN out=mine table=mine/a.md", "a.md"),
        *((tournament, TOURNAMENT, name) for name in ("tournament.png", "ratings.csv")),
        (tournament, TOURNAMENT, "tournament.csv"),
        *((export, f"RUN out=mine/a{suffix}", f"a{suffix}") for suffix in SUFFIXES),
        (export, "RUN top=2 out=mine/a.onnx", "a_2.onnx"),
        (evaluate, "RUN out=mine/a.csv", "a.csv"),
        *((evaluate, "RUN out=mine", name) for name in ("episodes.csv", "summary.json")),
        (evaluate, "-m agent=random,greedy out=mine", "agent=greedy/episodes.csv"),
        *((imitate, IMITATE, name) for name in ("losses.csv", "losses.png", "episodes.csv")),
        *((run, NEW_RUN, name) for name in ("failed.npz", "ends.png", "mlflow.json", "reported")),
        (run, NEW_RUN, "tensorboard/events.out.tfevents.1"),
        (run, NEW_RUN, ".lock"),
        (run, f"-m seed=1,2 {NEW_RUN}", "seed=2/failed.npz"),
        (run, "game=pacman agent=learning backend=local out=mine", "death_map.png"),
    ],
)
def test_a_users_file_is_refused_before_anything_is_written(
    command, words, name, small_run, capsys
):
    write(f"mine/{name}")
    before = contents()
    assert call(command, words, small_run) == 2
    assert Path(name).name in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (file_kinds.EPISODES, "seed,score,steps\n0,12,300\n"),
        (file_kinds.SCORES, "player,goals\nAda,3\nBo,2\n"),
        (file_kinds.RATINGS, "player,rating\nAda,1500\n"),
        (file_kinds.COMPARISON, "group,runs\na,3\n"),
        (file_kinds.EXPORTS[".html"], '<h1>My blog</h1><evo-replay alone recording="">'),
        (file_kinds.PLOT, "%PDF-1.5\n/PTEX.InfoDict (Matplotlib) (Written by evo.plot.)"),
    ],
)
def test_a_file_that_only_resembles_ours_is_refused(kind, text):
    write("mine", text)
    with pytest.raises(evo.InputError, match="is no earlier"):
        require_replaceable(Path("mine"), kind)


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_figures_are_told_apart(suffix):
    ours, (axes,) = new_figure(1, 1, 3, 2)
    axes.plot([1, 2], color=COLOURS[0])
    theirs = Figure((3, 2))
    theirs.subplots().plot([1, 2], color=COLOURS[0])
    save_figure(ours, Path(f"plot{suffix}"))
    save_figure(ours, Path(f"tournament{suffix}"), "tournament")
    ours.savefig(f"unmarked{suffix}", dpi=200)  # As release 0.1 wrote it.
    theirs.savefig(f"theirs{suffix}", dpi=200)
    plots = {path.stem for path in Path().iterdir() if file_kinds.is_of_kind(path, file_kinds.PLOT)}
    assert plots == {"plot", "unmarked"}


def test_an_unmarked_film_is_known_by_its_last_frame():
    first, *rest = (Image.new("L", (400, 20), shade) for shade in (0, 90, 200))
    for name, last in (("ours.gif", 2500), ("theirs.gif", 100)):
        first.save(name, save_all=True, append_images=rest, duration=[100, 100, last], loop=0)
    kind = file_kinds.EXPORTS[".gif"]
    assert [path.name for path in Path().iterdir() if file_kinds.is_of_kind(path, kind)] == [
        "ours.gif"
    ]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        *(
            (export, f"RUN frames=3 out=a{suffix}")
            for suffix in SUFFIXES
            if suffix not in (".png", ".svg")
        ),
        (evaluate, "RUN episodes=2 out=a.csv"),
        (evaluate, "RUN episodes=2 out=kept"),
        pytest.param(plot, "RUN out=a.pdf table=a.tex", marks=pytest.mark.slow),
        pytest.param(tournament, TOURNAMENT, marks=pytest.mark.slow),
    ],
)
def test_the_same_command_works_twice(command, words, small_run):
    assert [call(command, words, small_run) for _ in range(2)] == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "name"),
    [({"algo": "neat"}, "a.svg"), ({"observer": "grid", "net": "conv"}, "a.png")],
)
def test_a_picture_of_a_net_replaces_its_own_kind_and_no_plot(keys, name):
    done = evo.train(**SMALL, **keys, generations=1)
    assert [call(export, f"RUN out={name}", done) for _ in range(2)] == [0, 0]
    with pytest.raises(evo.InputError, match="no earlier plot"):
        done.plot(name)
    done.plot(f"plot_{name}")
    assert call(export, f"RUN out=plot_{name}", done) == 2


@pytest.mark.parametrize("missing", [None, "checkpoint.npz", "summary.json", "config.yaml"])
def test_a_runs_files_cannot_be_written_from_outside(small_run, missing):
    shutil.copytree(small_run.path, "run")
    if missing:
        Path("run", missing).unlink()
    Path("link.npz").symlink_to("run/best.npz")
    Path("linked").symlink_to("run")
    before = contents()
    names = ["best.npz", "champions/000000.npz", "champions/000099.npz", "failed.npz", "BEST.npz"]
    names += ["members/0.npz", "reported/000008/best.npz", "summary.json", "champions/../best.npz"]
    for path in [*(f"run/{name}" for name in names), "link.npz", "linked/best.npz"]:
        with pytest.raises(evo.InputError, match="a run's own files"):
            small_run.best.save(path)
    with pytest.raises(evo.InputError, match="a run's own files"):
        small_run.plot("run/curves.png")
    for command, words in ((run, ""), (run, "-m seed=1,2"), (watch, ""), (evaluate, "RUN")):
        assert call(command, f"{words} out=run/members", small_run) == 2
    assert contents() == before
    small_run.best.save("run/copy.npz")
    assert evo.load("run/copy.npz").fingerprint == small_run.best.fingerprint


def test_an_evaluations_table_cannot_be_replaced_from_outside(small_run):
    evo.evaluate(small_run, episodes=2, out="kept")
    with pytest.raises(evo.InputError, match="a run's own files"):
        evo.evaluate(small_run, episodes=3, out="kept/episodes.csv")


@pytest.mark.parametrize("name", ["a.npz", "a.json", "a.safetensors", "a.bin"])
def test_a_policy_replaces_only_a_genome_or_an_empty_file(small_run, name):
    write(name)
    with pytest.raises(evo.InputError, match="no earlier export of a genome"):
        small_run.best.save(name)
    write(name, "")  # As tempfile leaves it.
    for _ in range(2):
        small_run.best.save(name)
    assert evo.load(name).fingerprint == small_run.best.fingerprint


def test_a_resume_leaves_a_users_files_in_its_folder(small_run):
    shutil.copytree(small_run.path, "run")
    names = ["run/front.csv", "run/archive.csv", "run/.notes.partial"]
    for name in names:
        write(name)
    evo.train(resume="run", generations=9)
    assert [Path(name).read_text() for name in names] == ["My own work.\n"] * 3


def test_imitation_keeps_a_config_that_a_user_wrote(capsys):
    write("mine/config.yaml", "game: {name: snake}  # Mine.\nstudent: {dropout: 0.1}\n")
    assert imitate.main(IMITATE.split()) == 2
    assert "config.yaml exists" in capsys.readouterr().err
