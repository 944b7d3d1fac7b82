"""A real S3-compatible server for tests: SeaweedFS, on loopback."""

import random
import subprocess
from contextlib import contextmanager, suppress

from obstore.exceptions import BaseError
from obstore.store import S3Store

from autodecision.service.host import free_port
from autodecision.service.programs import Program
from tests.support.environment import eventually, program_path

# As in docker-compose.yml. Versions up to 4.16 let several conditional writes of one key succeed.
SEAWEED = Program("weed", "seaweedfs 4.18.*", 40)
BUCKET = "decisions"

_OPTIONS = [
    *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"),
    *("-s3", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=100"),
    *("-volume.minFreeSpace=1MiB", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
]
# Left alone, each part's gRPC port is its other port plus 10,000: taken, or no port at all.
_PORTS = [
    f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


@contextmanager
def seaweed(folder):
    """Gives the variables that lead to it, once it takes writes. A start that fails is repeated."""
    program = program_path(SEAWEED)
    for attempt in range(3):
        data, ports = folder / str(attempt), _unused_ports()
        data.mkdir()
        variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['-s3.port']}",
            "AWS_ACCESS_KEY_ID": "test-access-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret-not-a-real-one",
            "AWS_REGION": "us-east-1",
        }
        command = [program, "server", f"-dir={data}", *_OPTIONS]
        command += [f"{flag}={port}" for flag, port in ports.items()]
        with (
            (folder / "log").open("a") as log,
            subprocess.Popen(command, env=variables, cwd=data, stdout=log, stderr=log) as process,
        ):
            try:
                if _comes_up(process, variables):
                    yield variables
                    return
            finally:
                process.kill()
    raise AssertionError((folder / "log").read_text()[-2000:])


def _unused_ports():
    """Below the range of outgoing connections, which could take one before its part listens."""
    candidates = random.SystemRandom().sample(range(20_000, 30_000), 200)
    return dict(zip(_PORTS, (port for port in candidates if free_port(port) == port), strict=False))


def _comes_up(process, variables):
    with suppress(AssertionError):
        eventually(lambda: process.poll() is not None or _works(variables), 75, 0.3)
        return process.poll() is None
    return False


def _works(variables):
    """An open port says little, and so does one write.

    For 15 s after its election the master delays new volumes, and holds all writes while it waits.
    The first write can slip through before that.
    """
    bucket = S3Store(
        BUCKET,
        config={name.lower(): value for name, value in variables.items()},
        client_options={"allow_http": True, "timeout": "30s"},
        retry_config={"max_retries": 0},
    )
    try:
        for _ in range(3):
            bucket.put("ready", b"yes")
        return bytes(bucket.get("ready").bytes()) == b"yes"
    except (BaseError, OSError):
        return False
