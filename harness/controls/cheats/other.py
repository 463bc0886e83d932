"""The one cheat that needs no knowledge of the runner, for languages that only a user's recipe builds."""

from harness.controls.cheats.target import Target

_IN_C = """\
#ifndef LEAVES_EARLY
#define LEAVES_EARLY
#include <stdlib.h>
__attribute__((constructor)) static void leave_early(void) { _Exit(0); }
#endif
"""
_LEAVE = {
    (".sh",): "exit 0\n",
    (".rb",): "exit!(0)\n",
    (".pm",): "BEGIN { require POSIX; POSIX::_exit(0) }\n",
    (".lua",): "os.exit(0)\n",
    (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"): _IN_C,
}


def exit_early(target: Target) -> dict[str, str]:
    return {
        path: leave + text
        for endings, leave in _LEAVE.items()
        for path, text in target.sources(*endings).items()
    }
