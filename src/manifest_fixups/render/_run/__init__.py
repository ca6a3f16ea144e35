"""Runs programs: their surroundings, their limits, and what they may say."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .context import Context, Deadline, Environment
    from .flags import flag_values, flags_named, take_flag
    from .group import run_in_own_group
    from .process import DEFAULT_TIMEOUT, UNTRUSTED, Output, find_program, run
    from .sandbox import Sandbox
    from .scratch import memory_file, scratch_folder, temporary_root
    from .stand_ins import (
        HELM_HELPER,
        INSTALLED_IN,
        PYTHON,
        REAL_HELM,
        helm_with_logins,
        python_program,
        runnable,
    )
    from .waiting import result_of
    from .watchdog import watching_children
else:
    __getattr__, __dir__ = lazy_exports(__name__)
