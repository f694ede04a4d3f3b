import subprocess
import sys
from pathlib import Path

COUNT_NEW_KERNELS = """
import sys
from numba.core.registry import CPUDispatcher
from hsdaemon.engine.warm_up import warm_up
from hsdrivers.simulated import RATE_HZ, simulate_cycle
from tests.support import waves
from tests.support.engine import run_engine, track

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("hsdaemon.")]
    parts = [part for module in modules for part in vars(module).values()]
    return sum(len(part.signatures) for part in parts if isinstance(part, CPUDispatcher))

warm_up()
before, cycle = compiled(), simulate_cycle(0)
t = waves.clock(len(cycle) / RATE_HZ, RATE_HZ)
kinds = enumerate(["ecg", "eda", "rsp", "emg"])
run_engine(*(track(kind, t, cycle[:, at], RATE_HZ) for at, kind in kinds))
print(compiled() - before)
"""


def test_a_warm_start_loads_no_heavy_library():
    code = "import sys, hsdaemon.service.live as live; live.warm_up(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"neurokit2", "onnxruntime", "pandas", "scipy.linalg", "sklearn", "starlette"}
    assert not heavy.intersection(loaded)


def test_the_warm_up_leaves_nothing_to_compile_at_a_tick():
    command = [sys.executable, "-c", COUNT_NEW_KERNELS]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True) == "0\n"
