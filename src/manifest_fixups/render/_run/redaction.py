"""Takes the values out of what a renderer writes to stderr, since Argo CD shows that to many."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.credentials import mounted_secrets

# What follows the first group of each is known to be a value, or a whole file of them.
_QUOTES_VALUES = (
    # kustomize repeats a generator's literals and a whole patch.
    r"(literal sources? )\S.*",
    r"(with config: `)[^`]*",
    r'(patch from \[patch: ").*(?="\])',
    # The YAML parsers repeat a password such as *abc, and the start of a misplaced string.
    r"(unknown anchor ').*(?=' referenced)",
    r"(cannot unmarshal !!\w+ `)[^`]*",
    r"(invalid map key: )\S.*",
    # Helm repeats what its flags or values.schema.json refuse, and what it cannot merge.
    r"(failed parsing --set[\w-]* data:? )\S.*",
    r"(?m)(^ *- at '[^']*': ').*(?=' (?:does not match pattern|is not valid))",
    r"(?m)(^ *- at '[^']*': \w+: got )[\d.,×⁰-⁹¹²³-]+(?=, want)",  # noqa: RUF001
    r"((?:[Ii]gnoring non-table value|overwrite table with non table for \S+) \().*(?=\))",
    r"(://)[^/\s]*(?=@)",
)
# The harness has Helm fail with whole templates in base64, after this mark.
TEXTS_MARK = "manifest-fixups-texts:"
# helmfile repeats a failed program's arguments and stdout, and a file that it could not parse.
_WHOLE_PASSAGES = (
    rf"{TEXTS_MARK}[\w+/=]+",
    r"(?m)^ *(?:ARGS|COMBINED OUTPUT):\n(?:[ \t].*\n?|\n)*",
    r"(?s)\n*Offending YAML:.*",
    r"(?m)^>? +\d+ \| .*\n?",
)
_SECRET_KEYS = ("password", "sshPrivateKey")
# Any other variable may hold a secret, whatever its name is.
_OPEN_VARIABLES = re.compile(
    r"ARGOCD_APP_(?!PARAMETERS).*|KUBE_(API_)?VERSIONS?|MANIFEST_FIXUPS_.*|GIT_CONFIG_.*|.*PATH"
    r"|HELM(FILE)?_(NAMESPACE|ENVIRONMENT)|LANG.*|LC_.*|(COLOR)?TERM|USER|LOGNAME|HOSTNAME"
    r"|(PARAM|ARGOCD_ENV)_(RENDERER|HELMFILE_(ENVIRONMENT|SELECTORS).*|VALUES_FILES.*|RELEASE_NAME)"
    r"|RENDERER|HELMFILE_SELECTORS.*|VALUES_FILES.*|RELEASE_NAME|(GITHUB|RUNNER)_(?!TOKEN).*"
)


def redacted(stderr: bytes, context: Context, values: Iterable[str] = ()) -> str:
    """Return a program's stderr with every value masked that may be secret.

    Args:
        stderr: All that the program wrote there.
        context: The program's context, whose variables and mounted credentials are masked.
        values: Texts of values files that it was given, whose credentials are masked.
    """
    text = stderr.decode(errors="replace")
    for passage in _WHOLE_PASSAGES:
        text = re.sub(passage, "", text)
    for quoting in _QUOTES_VALUES:
        text = re.sub(quoting, r"\1***", text)
    variables = [
        value
        for name, value in context.env.items()
        if not _OPEN_VARIABLES.fullmatch(name) and not _is_a_path(value)
    ]
    with suppress(OSError):
        secrets = mounted_secrets(context.env)
        variables += (secret.read(key) for secret in secrets for key in _SECRET_KEYS)
    return Masker(variables, files=values).text(text).strip()


def _is_a_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)
