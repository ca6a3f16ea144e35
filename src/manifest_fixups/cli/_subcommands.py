"""The subcommands."""

# Each is a module with `run(argv) -> int`, imported only when it is asked for.
SUBCOMMANDS = {
    "helmfile": "_helmfile",
    "helm-plugin": "_helm_plugin",
    "cmp": "_cmp",
    "krm": "_krm",
    "check": "_check",
    "diff": "_diff",
    "apps": "_apps",
    "review": "_review",
    "models": "_models",
    "images": "_images",
}
# These also work on Windows. The filter has no name.
ON_ANY_SYSTEM = ("", "check", "diff", "images")
