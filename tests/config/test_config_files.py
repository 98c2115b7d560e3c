"""What a config file's values mean, and the limits of files and typed values."""

import tempfile
from pathlib import Path

import pytest

import evo
from evo import eval as eval_command
from evo import imitate, run
from evo.config.arguments import parse
from evo.config.compose import Composer
from evo.config.tree import flatten, read_yaml
from evo.training.plan import plan_run
from games.core.errors import InputError, look_up
from games.core.settings import Configurable, setting


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")
    return Path(path)


def planned(*words):
    arguments = parse(words)
    path = arguments.paths[0] if arguments.paths else None
    config = plan_run(arguments.values(), path, Composer(arguments.folders)).config
    return flatten(config.to_tree()) | {"out": config.run.out}


def as_path(text):
    return planned(str(write("mine.yaml", text)))


def as_experiment(text):
    write("conf/experiment/mine.yaml", text)
    return planned("-cd", "conf", "experiment=mine")


def as_primary(text):
    write("conf/mine.yaml", text)
    return planned("-cd", "conf", "-cn", "mine")


in_each_file = pytest.mark.parametrize("read", [as_path, as_experiment, as_primary])


@in_each_file
@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("pop", "010", 10),
        ("pop", "1e2", 100),
        ("Pop", "50", 50),
        ("ALGO.Sigma", "1e-1", 0.1),
        ("Val.Every", "3", 3),
        ("race", "no", False),
        *[("out", name, name) for name in ("1.10", "no", "true", "007", "2026-02-30", "1:30", "=")],
    ],
)
def test_a_value_means_what_it_does_on_the_command_line(read, key, text, value):
    assert read(f"{key}: {text}\n")[key.lower()] == value
    assert planned(f"{key}={text}")[key.lower()] == value


@in_each_file
@pytest.mark.parametrize("text", ["game:\npop: 9", "game: {name: }\npop: 9"])
def test_an_empty_section_chooses_nothing(read, text):
    found = read(text)
    assert (found["game.name"], found["pop"]) == ("snake", 9)


@pytest.mark.parametrize("start", ["---\n", "# Mine\n"])
def test_a_header_need_not_be_the_first_line(start):
    assert as_experiment(f"{start}# @package _global_\npop: 9")["pop"] == 9


def bomb(first, repeated):
    lines = [f"a0: &a0 {first}"]
    lines += [f"a{n}: &a{n} {repeated.replace('@', f'*a{n - 1}')}" for n in range(1, 12)]
    return "\n".join([*lines, "pop: *a11"])


BAD_FILES = {
    "line 3: algo is given twice, first on line 1": "algo: {sigma: 1}\npop: 5\nalgo: {name: ga}",
    "sigma is given twice": "algo: {sigma: 1, sigma: 2}",
    "algo.sigma is given twice": "algo: {sigma: 1}\nalgo.sigma: 2",
    "pop is given twice": "pop: 5\nPop: 6",
    "minutes=1:30 is not valid": "minutes: 1:30",
    "aliases repeat more than 50,000": bomb("[1]", "[@, @, @, @, @, @]"),
    "its aliases repeat": bomb("{x: 1}", "{<<: [@, @, @, @, @, @]}"),
    "an alias refers to the value that holds it": "pop: &a [*a]",
    "nested more than 36 deep": "pop: " + "[" * 3000 + "]" * 3000,
    "it is nested more": bomb("[1]", "[[[[[@]]]]]"),
    "pop=999": "pop: " + "9" * 5000,
    "more than 400 digits": "pop: !!int " + "9" * 5000,
    "is no valid bool": "pop: !!bool many",
    "timestamp is not supported": "out: !!timestamp 2026-02-30",
    "hydra.run.dir is not supported": "hydra: {run: {dir: here}}",
}


@in_each_file
@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_a_short_message(read, message):
    with pytest.raises(InputError, match=message) as error:
        read(BAD_FILES[message])
    assert len(str(error.value)) < 500


@pytest.mark.parametrize(
    "text", ["pop: &a [*a]", "pop: " + "9" * 500, "a: 2026-02-30", "a: 1\na: 2"]
)
def test_a_runs_own_config_has_the_same_limits(text):
    with pytest.raises(InputError, match=r"config\.yaml, line"):
        read_yaml(write("config.yaml", text))


@in_each_file
def test_modest_aliases_work(read):
    found = read("val: &few {episodes: 7}\ntest: {<<: *few}\n")
    assert (found["val.episodes"], found["test.episodes"]) == (7, 7)


HUGE_WORDS = {
    "pop=999": "pop=" + "9" * 5000,
    "pop=[[[": "pop=" + "[" * 3000 + "]" * 3000,
    "400 digits": "game.options.x=[" + "9" * 5000 + "]",
    "32 deep": "game.options.x=" + "[" * 3000 + "]" * 3000,
    "36 deep": "game.options" + ".x" * 3000 + "=1",
    "is nested more": "seed=" + "choice(" * 3000 + "1" + ")" * 3000,
    "range(start": "seed=range(" + "9" * 5000 + ")",
    "100 references": "seed=" + "${" * 3000 + "pop" + "}" * 3000,
    "refer to each other": "seed=${seed2}",
}


@pytest.mark.parametrize("message", HUGE_WORDS)
def test_a_huge_word_gets_a_short_message(message, capsys):
    circle = ["seed2=${seed}"] if "each other" in message else []
    assert run.main(["-m", "--cfg", "game=gym", HUGE_WORDS[message], *circle]) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert len(printed) < 500


def test_references_that_multiply_are_refused():
    lines = [f"a{n}: " + f"${{a{n - 1}}}" * 3 for n in range(1, 30)]
    with pytest.raises(InputError, match="cannot be resolved in 50,000 characters"):
        as_experiment("\n".join(["a0: x", *lines]))


def test_references_may_come_in_any_order_and_in_lists():
    found = as_experiment("pop: ${seed}\nseed: ${episodes}\nnet: {hidden: ['${pop}', 02]}")
    assert (found["pop"], found["net.hidden"]) == (3, [3, 2])


def test_a_bare_file_does_not_make_a_folder_of_a_reference():
    with pytest.raises(InputError, match="--config-name mine"):
        as_path("out: runs/${game.name}")


def test_the_later_file_wins_however_a_key_is_written():
    write("conf/tuned/snake_ga.yaml", "algo.sigma: 0.7")
    assert as_experiment("algo: {sigma: 0.9}")["algo.sigma"] == 0.9


def test_folders_need_not_be_ascii(tmp_path, monkeypatch):
    temporary = tmp_path / "größe 一"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    write("año 一/experiment/größe.yaml", "pop: 9")
    assert planned("--config-dir", "año 一", "experiment=größe")["pop"] == 9
    assert list(temporary.iterdir()) == []


class Bold(evo.CMAES):
    sigma = 0.3  # The base class has this default too, and Snake's tuning has 0.4.


def test_a_subclass_has_the_games_tuning_under_its_own_defaults():
    found = flatten(plan_run({"algo": Bold}).config.to_tree())
    expected = {"pop": 100, "generations": 1000, "algo.init_sigma": 0, "algo.sigma": 0.3}
    assert expected.items() <= found.items()
    asked = plan_run({"algo": Bold, "algo.sigma": 2, "pop": 8}).config
    assert (asked.algorithm_settings["sigma"], asked.run.pop) == (2, 8)


def test_a_subclass_that_an_experiment_names_has_the_tuning():
    write("mine.py", "import evo\nclass Mine(evo.CMAES):\n    pass\n")
    found = as_experiment("algo: {name: 'mine.py:Mine', init_sigma: 2}")
    assert (found["pop"], found["algo.sigma"], found["algo.init_sigma"]) == (100, 0.4, 2)


class Labelled(Configurable):
    tag: str = ""
    note: str | None = ""
    folder: str | None = None
    K: int = 1
    k: int = 2
    maxHeight: int = setting(3, low=1)


def test_text_may_be_empty():
    assert (Labelled().tag, Labelled().note) == ("", "")
    with pytest.raises(InputError, match="folder is empty"):
        Labelled(folder="")


def test_a_users_settings_keep_their_letter_case():
    found = Labelled.check({"K": 5, "MAXHEIGHT": 6})
    assert (found["K"], found["k"], found["maxHeight"]) == (5, 2, 6)


@pytest.mark.parametrize("form", ["game={}", "agent={}", "init={}", "{}", "--{}", "~{}", "{}="])
def test_an_error_does_not_repeat_a_huge_word(form, capsys):
    assert run.main([form.format("x" * 5000), "--cfg"]) == 2
    assert len(capsys.readouterr().err) < 1000


@pytest.mark.parametrize("name", ["x " * 5000, 10**5000], ids=["text", "number"])
def test_a_huge_name_that_is_not_known_is_cut_short(name):
    with pytest.raises(evo.InputError, match=r"^stat=.{,201} is not known. Choose from: score.$"):
        look_up("stat", name, {"score": 1})


@pytest.mark.parametrize("choice", ["algo: es", "net: recurrent", "backend: local"])
@pytest.mark.parametrize(
    ("command", "keys"),
    [
        (eval_command, ["agent=random", "episodes=2"]),
        (imitate, ["teacher=greedy", "games=10", "student.epochs=1", "test.episodes=2"]),
    ],
)
def test_a_games_file_may_choose_a_part_that_only_a_run_has(command, keys, choice, capsys):
    text = f"defaults:\n  - override /{choice}\ngame:\n  name: snake\n  size: 8\n"
    write("conf/game/small.yaml", text)
    command.main(["-cd", "conf", "game=small", *keys])
    assert "size=8" in capsys.readouterr().out
