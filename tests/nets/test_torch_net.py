"""`evo.TorchNet` and `Policy.torch`, against the real PyTorch. `make test-all` installs it."""

import copy
import re
import runpy
import zipfile
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.plugins.allowed import AllowedCode
from evo.store.policy import load_policy
from tests.support.players import build_player, forget
from tests.support.runs import ROOT, outcome, python

MODEL = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-net.md").read_text(), re.DOTALL)[3]
KEYS = {"game.size": 6, "pop": 8, "episodes": 2, "val.episodes": 3, "test.episodes": 4}
ROWS = np.random.default_rng(0).normal(size=(5, 25)).astype(np.float32)
slow = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def nn(torch):
    return torch.nn


@pytest.fixture
def make(torch, nn):
    def make(seed=0, activation=nn.Tanh, eps=1e-5):
        torch.manual_seed(seed)
        norms = [nn.LayerNorm(8, eps), nn.BatchNorm1d(8), nn.Dropout()]
        return nn.Sequential(nn.Linear(25, 8), *norms, activation(), nn.Linear(8, 3))

    return make


def vector_of(module):
    return np.concatenate([one.detach().numpy().ravel() for one in module.parameters()])


def test_what_is_no_module_is_refused():
    with pytest.raises(evo.InputError, match=r"takes a built torch\.nn\.Module"):
        evo.TorchNet(len)


@slow
def test_pytorch_is_not_imported_unless_it_is_used():
    script = f"import sys, evo; evo.train(**{KEYS}, generations=1); print('torch' in sys.modules)"
    assert python("-c", script).split()[-1] == "False"


@slow
def test_a_run_starts_from_the_module_leaves_it_alone_and_gives_a_copy_back(torch, make):
    module = make()
    before, threads = copy.deepcopy(module.state_dict()), torch.get_num_threads()
    generator = torch.get_rng_state()
    keys = KEYS | {"algo": "es", "algo.sigma": 1e-4}
    first = next(iter(evo.iterate(**keys, net=evo.TorchNet(module), generations=1)))
    assert first.genomes.mean(axis=0) == pytest.approx(vector_of(module), abs=1e-4)

    policy = evo.train(**KEYS, net=evo.TorchNet(module), generations=2).best
    evolved = policy.torch()
    assert np.array_equal(vector_of(evolved), policy.genome)
    outputs = evolved(torch.tensor(ROWS)).detach().numpy()
    assert outputs == pytest.approx(policy.forward(ROWS), abs=1e-5)
    assert evolved is not policy.torch()
    assert module.training
    assert not evolved.training
    assert all(torch.equal(value, before[key]) for key, value in module.state_dict().items())
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), generator)


@slow
def test_it_plays_in_eval_mode_without_gradients_on_one_thread(torch, nn):
    class Strict(nn.Linear):
        def forward(self, inputs):
            assert (self.training, torch.is_grad_enabled()) == (False, False)
            assert torch.get_num_threads() == 1
            return super().forward(inputs)

    run = evo.train(**KEYS, net=evo.TorchNet(Strict(25, 3).double()), generations=1)
    assert type(run.best.torch()) is Strict
    assert run.best.torch().weight.dtype == torch.float64


@slow
def test_a_resume_takes_the_module_again_and_notices_another(nn, make, caplog):
    unbroken = evo.train(**KEYS, net=evo.TorchNet(make()), generations=4)
    evo.train(**KEYS, net=evo.TorchNet(make()), generations=2, out="run")
    for path in Path("run").glob("*.npz"):
        with zipfile.ZipFile(path) as file:
            assert not any(b"'|O'" in file.read(name)[:128] for name in file.namelist())
    forget()
    with pytest.raises(evo.InputError, match=r"net=evo\.TorchNet\(module\).*net=FILE\.py:NAME"):
        evo.load("run")
    other = evo.TorchNet(make(activation=nn.ReLU))
    with pytest.raises(evo.InputError, match=r"module of .*Tanh.* has .*ReLU"):
        evo.load("run", net=other)
    with pytest.raises(evo.InputError, match=r"module of .*Tanh.* has .*ReLU"):
        evo.train(resume="run", net=other, generations=4)
    forget()
    evo.load("run", net=evo.TorchNet(make(eps=0.1)))
    assert "is not the code that this was saved with" in caplog.text

    caplog.clear()
    resumed = evo.train(resume="run", net=evo.TorchNet(make(seed=1)), generations=4)
    assert outcome(resumed) == outcome(unbroken)
    assert "saved with" not in caplog.text


@slow
def test_modules_that_do_not_fit_are_refused_before_anything_starts(torch, nn):
    class Noisy(nn.Linear):
        def forward(self, inputs):
            return super().forward(inputs) + torch.rand(3)

    for module, words in [
        (nn.Linear(24, 3), r"must take inputs of shape \(rows, 25\) to outputs .*\(rows, 3\)"),
        (nn.Linear(25, 4), r"outputs of shape \(7, 3\), and gave shape \(7, 4\)"),
        (nn.LSTM(25, 3), "gave a tuple"),
        (nn.Tanh(), "no parameters"),
        (nn.LazyLinear(3), "no shape yet"),
        (Noisy(25, 3), "no random numbers"),
    ]:
        with pytest.raises(evo.InputError, match=words):
            evo.train(**KEYS, net=evo.TorchNet(module), out="run")
    Path("bare.py").write_text("from torch import nn\nmodule = nn.Linear(25, 3)")
    for net in (nn.Linear(25, 3), Noisy, "bare.py:module"):
        with pytest.raises(evo.InputError, match=r"give net=evo\.TorchNet\(module\)"):
            evo.train(**KEYS, net=net, out="run")
    assert not Path("run").exists()


@slow
def test_a_module_may_carry_a_memory(torch, nn):
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.head = nn.GRUCell(25, 4), nn.Linear(4, 3)

        def forward(self, inputs, memory):
            memory = self.cell(inputs, memory)
            return self.head(memory), memory

    policy = evo.train(**KEYS, net=evo.TorchNet(Recurrent(), carried=4), generations=1).best
    outputs, _ = policy.torch()(torch.tensor(ROWS), torch.ones(5, 4))
    played = policy.forward(np.hstack([ROWS, np.ones((5, 4))]))
    assert outputs.detach().numpy() == pytest.approx(played, abs=1e-5)


@slow
@pytest.mark.parametrize("net", [{}, {"name": "conv"}])
def test_our_own_chains_become_modules(torch, net):
    player = build_player({"game": {"name": "snake"}, "net": net})
    rng = np.random.default_rng(0)
    policy = evo.Policy(player, rng.normal(0, 0.1, player.genes).astype(np.float32))
    rows = rng.normal(size=(3, player.net.inputs)).astype(np.float32)
    graph = player.net.graph_of(policy.genome)
    outputs = policy.torch()(torch.tensor(rows)).detach().numpy()
    assert outputs == pytest.approx(graph.compute(rows)[graph.outputs], abs=1e-4)


def test_a_net_that_is_no_chain_says_what_to_do():
    player = build_player({"game": {"name": "snake"}, "net": {"name": "recurrent"}})
    with pytest.raises(evo.InputError, match=r"Export it as \.onnx"):
        evo.Policy(player, np.zeros(player.genes, np.float32)).torch()


@slow
def test_the_docs_example_runs_and_a_command_names_it_on_either_backend(torch):
    Path("model.py").write_text(MODEL)
    runpy.run_path("model.py", run_name="__main__")
    forget()
    assert evo.load("runs/torch", net="model.py:NET").genome.shape == (26 * 16 + 32 + 17 * 3,)
    with pytest.raises(evo.InputError, match="needs code"):
        load_policy("runs/torch", AllowedCode())

    local = evo.train(**KEYS, net="model.py:NET", generations=2)
    words = [f"{key}={value}" for key, value in KEYS.items()]
    ray = ["backend=ray", "workers=2", "out=ray"]
    python("-m", "evo.run", *words, "net=model.py:NET", "generations=2", *ray)
    assert outcome("ray") == outcome(local)
