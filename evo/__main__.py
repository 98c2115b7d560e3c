"""Each command is a module, and takes --help:

python -m evo.run       evolve a player, or sweep
python -m evo.eval      score a player on unseen games
python -m evo.plot      draw and compare runs
python -m evo.watch     watch, play and share games in the browser
python -m evo.export    write a player or a replay to a file
python -m evo.imitate   teach a net from recorded play
python -m evo.check     check a game of your own
"""

import sys

if __name__ == "__main__":
    print(__doc__, end="")
    sys.exit(0 if sys.argv[1:] in ([], ["-h"], ["--help"]) else 2)
