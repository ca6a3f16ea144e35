"""A contract for import-linter: from outside a package, its modules are reached by its door."""

from importlinter import Contract, ContractCheck, output


class Doors(Contract):
    def check(self, graph, verbose):
        ours = sorted(graph.modules)
        packages = {module.rpartition(".")[0] for module in ours}
        past_a_door = [
            f"{importer} imports {module}"
            for module in ours
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if module not in packages
            and module.rpartition(".")[0]
            != "manifest_fixups.kube"  # Its modules serve every layer.
            and not f"{importer}.".startswith(module.rpartition(".")[0] + ".")
        ]
        return ContractCheck(kept=not past_a_door, metadata={"imports": past_a_door})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(f"{line}; import it from its package instead")
