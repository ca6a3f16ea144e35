"""Finds the examples in a page of the manual, and runs its commands."""

import re

from support import execute


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def replay(page, folder, env=None):
    """Run each command of a page, which has to print what the page shows. `cat` writes its file."""
    for transcript in blocks(page, "console"):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", transcript):
            if command.startswith("cat "):
                (folder / command[4:]).write_text(shown)
            elif re.fullmatch(r"cd \S+", command):
                folder /= command[3:]
            else:
                done = execute("sh", "-c", command, cwd=folder, env=env)
                assert done.stdout + done.stderr == shown
