"""The models that `--local` may download, and which of them suit a machine."""

import platform
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from autodecision.service.host import usable_cores


@dataclass(frozen=True)
class Machine:
    memory_gb: float
    cores: int
    has_gpu: bool


@dataclass(frozen=True)
class Candidate:
    name: str
    megabytes: int
    memory_gb: float
    cores: int | None
    """How many it needs to end a run in reasonable time without a GPU. None: it needs a GPU."""
    small: bool = False
    quantization: str = ""
    """How its weights are stored, for a model that is imported from Hugging Face."""
    library_names: tuple[str, ...] = ()
    """What Ollama's library calls a model that is imported."""

    def __str__(self) -> str:
        size = f"{self.megabytes / 1000:g} GB" if self.megabytes >= 1000 else f"{self.megabytes} MB"
        source = "Hugging Face" if self.quantization else "Ollama's library"
        return f"{self.name} (about {size}) from {source}"

    def suits(self, machine: Machine) -> bool:
        fast_enough = machine.has_gpu or (self.cores is not None and machine.cores >= self.cores)
        return fast_enough and machine.memory_gb >= self.memory_gb


SMALLEST = Candidate(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    270,
    memory_gb=0,
    cores=0,
    small=True,
    quantization="q8_0",
    library_names=("smollm2:135m",),
)
# The best first.
SHORTLIST = (
    Candidate("qwen3.5:27b", 17_000, memory_gb=30, cores=None),
    Candidate("qwen3.5:9b", 6600, memory_gb=15, cores=16),
    Candidate("qwen3.5:4b", 3400, memory_gb=7.5, cores=8),
    Candidate("qwen3.5:2b", 2700, memory_gb=6, cores=4, small=True),
    Candidate(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        3400,
        memory_gb=3.5,
        cores=0,
        small=True,
        # Four bits take longer to import than eight, and then write faster in less memory.
        quantization="q4_K_M",
        library_names=("smollm2:1.7b", "smollm2"),
    ),
    SMALLEST,
)
_HUB = re.compile(r"^(https://)?(hf|huggingface)\.co/")


def listed_as(name: str) -> Candidate | None:
    """Finds a listed model by its name in any capitals, as an address or without its maker."""
    given = _HUB.sub("", name.lower()).removesuffix(":latest")
    for each in SHORTLIST:
        if given in (each.name.lower(), each.name.lower().rpartition("/")[2], *each.library_names):
            return each
    return None


def candidates_for(machine: Machine) -> list[Candidate]:
    return [each for each in SHORTLIST if each.suits(machine)]


def this_machine() -> Machine:
    memory = psutil.virtual_memory().total
    # A container sees all of its host's memory, and may use only a share.
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return Machine(memory / 2**30, usable_cores(), apple_silicon or has_nvidia_gpu())


def has_nvidia_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None
