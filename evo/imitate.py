"""Teach a net from recorded play, by gradient descent.

python -m evo.imitate game=snake teacher=astar out=runs/taught
python -m evo.imitate game=snake teacher=runs/perfect games=500
python -m evo.imitate game=snake data=runs/taught/data.csv student.dropout=0.2
"""

from evo import command
from evo.analysis.groups import spelled
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.tree import read_config, to_yaml
from evo.imitation.teaching import plan_course, teach
from evo.terminal import say
from games.core.errors import InputError

_GENTLE_EVOLUTION = ("algo=es", "pop=100", "algo.sigma=0.01", "algo.learning_rate=0.002")


@command.entry_point(__doc__, "imitate.yaml")
def main(arguments: Arguments) -> int:
    if "--multirun" in arguments.flags:
        raise InputError("evo.imitate does not sweep. Run it once for each setting.")
    if [path.suffix for path in arguments.paths] not in ([], [".yaml"]):
        raise InputError(
            f"{arguments.paths[0]}: write teacher=NAME, data=FILE.csv, or a config.yaml."
        )
    saved = read_config(arguments.paths[0]) if arguments.paths else None
    course = plan_course(arguments.texts(), saved, Composer(arguments.folders))
    if "--cfg" in arguments.flags:
        say(to_yaml(course.to_tree()).rstrip())
        return 0
    result = teach(course)
    rules = spelled(course.pupil.game.settings)
    start = command.path_setting("init", course.folder)
    say(f"""
Test score {result.estimate()} over {len(result.seeds):,} unseen episodes ({rules})
Saved in {course.folder}; see losses.png there

Next:
  {command.command_line("eval", course.folder)}
  {command.command_line("run", start, *_GENTLE_EVOLUTION)}""")
    return 0


if __name__ == "__main__":
    command.leave(main)
