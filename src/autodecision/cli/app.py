"""The entry point: picks the command, and turns errors into a line and an exit code."""

import gc
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from autodecision import __version__
from autodecision.cli.command_table import command_groups, command_modules
from autodecision.errors import AutodecisionError, BadInput
from autodecision.registry import PROTOCOLS, load_module

INTERRUPTED = 130
PIPE_CLOSED = 141
_FOR_NEWCOMERS = """\
A run is one decision being worked out. A gate is a question at which a run waits for you.
To see a finished run, with no key and no cost: autodecision example"""


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python has read the arguments as ASCII, and could name no file with an accent.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console that lacks a character shows a mark for it rather than ending the command.
            stream.reconfigure(errors="replace")
    # Most of a command's time is imports, which make no garbage worth looking for.
    gc.set_threshold(200_000)
    # Pydantic would otherwise read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # On matrices as small as ours, further threads only spin, and crawl on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    code = execute(sys.argv[1:])
    # Taking the interpreter apart in order would add a tenth of a second to every command.
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def execute(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit code."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    verbose, as_json = "--verbose" in arguments[:end], "--json" in arguments[:end]
    words = [_as_value(word) for word in arguments[:end] if word != "--verbose"]
    if words[:1] == ["--json"]:
        words = [*words[1:], "--json"]
    try:
        code = _dispatch([*words, *arguments[end:]])
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        return _report(error, verbose=verbose, as_json=as_json)


def _as_value(word: str) -> str:
    """Puts a space before a phrase such as "-20% or free?", so that it is not read as a flag."""
    return f" {word}" if word.startswith("-") and " " in word.partition("=")[0] else word


def _dispatch(words: list[str]) -> int:
    modules = command_modules()
    if len(words) == 2 and words[0] == "help" and words[1] in modules:
        words = [words[1], "--help"]
    if not words or words[0] in ("--help", "-h", "help"):
        print(_overview())
        return 0
    if words[0] == "--version":
        print(__version__)
        return 0
    name, rest = (words[0], words[1:]) if words[0] in modules else ("run", _as_question(words))
    shortcut = PROTOCOLS[name].shortcut if name in PROTOCOLS else None
    if shortcut and load_module(shortcut).run_without_parser(rest):
        return 0
    module = load_module(modules[name])
    command = getattr(module, f"{name}_command", None) or getattr(module, name)
    return _invoke(name, command, rest)


def _as_question(words: list[str]) -> list[str]:
    # One plain word is far likelier a mistyped command than a question, and a run costs money.
    unflagged = [word for word in words if not word.startswith("-")]
    suspects = unflagged if words[0].startswith("-") else words[:1]
    if suspects and all(word.isascii() and len(word.split()) == 1 for word in suspects):
        from difflib import get_close_matches

        if misplaced := [word for word in suspects if word in command_modules()]:
            raise BadInput(f"The command comes before its flags: autodecision {misplaced[0]} …")
        nearest = get_close_matches(suspects[0], command_modules(), n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "Put a question in quotes."
        raise BadInput(f"Unknown command {suspects[0]!r}. {hint}")
    return words


def _invoke(name: str, command: object, words: list[str]) -> int:
    from cyclopts import App, CycloptsError

    from autodecision.cli.flags import command_app

    if isinstance(command, App):
        app = command
    else:
        assert callable(command)
        app = command_app(name)
        app.default(command)
    try:
        function, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise BadInput(f"{_usage_fault(error)} See: autodecision {name} --help") from None
    result = function(*bound.args, **bound.kwargs)
    if hasattr(result, "__await__"):
        import asyncio

        result = asyncio.run(result)
    return result if isinstance(result, int) else 0


def _usage_fault(error: Exception) -> str:
    from cyclopts import MissingArgumentError, UnusedCliTokensError

    if isinstance(error, UnusedCliTokensError):
        extra = " ".join(error.unused_tokens or ())
        return f"There are words too many: {extra!r}. Put text that has spaces in quotes."
    if isinstance(error, MissingArgumentError) and error.argument:
        name = error.argument.name
        return f"{name} needs a value." if name.startswith("-") else f"{name} is missing."
    return str(error)


def _report(error: Exception, *, verbose: bool, as_json: bool) -> int:
    from autodecision.cli.output import tell
    from autodecision.logs import redact

    if verbose:
        import traceback

        tell(redact("".join(traceback.format_exception(error))))
    expected = isinstance(error, AutodecisionError)
    message = redact(
        str(error) if expected else f"Unexpected {error!r}. Run again with --verbose for details."
    )
    tell(f"Error: {message}")
    if as_json:
        print(json.dumps({"error": message}))
    return getattr(error, "exit_code", AutodecisionError.exit_code)


def _overview() -> str:
    lines = [
        "Take a hard decision to a council of models, and get a paper that can be checked.",
        "",
        "Usage: autodecision COMMAND [--help] [--json] [--verbose]",
        '       autodecision "Should we cut prices by 20%?" --context sales.csv',
    ]
    for group, commands in command_groups().items():
        lines += ["", group, *(f"  {name:<13}{line}" for name, (_, line) in commands.items())]
    return "\n".join([*lines, "", _FOR_NEWCOMERS])
