"""Makes the tree of a review's base from the working tree, and from what the change replaces.

So the cost follows the size of the change, and a partial clone fetches only what apps may read.
"""

import os
from pathlib import Path

from manifest_fixups._gitops.git import Git
from manifest_fixups._gitops.tree import Tree, copy_files, could_be_rendered


def base_tree(git: Git, commit: str, working_tree: Tree, folder: str) -> Tree:
    """Return the files of a `commit` of the checkout, in the empty `folder`."""
    entries = git.entries(commit)
    names = {entry.name for entry in entries if not entry.is_a_submodule}
    changed = git.changed_since(commit) | (names - working_tree.everything)
    added = working_tree.everything - names
    # Attributes change the bytes of files that git takes for unchanged.
    if any(os.path.basename(name) == ".gitattributes" for name in changed | added):
        git.export(commit, folder)
        return Tree(folder, commit)
    copy_files(working_tree.folder, names - changed, folder, os.link)  # Nothing writes to a tree.
    links = {entry.name for entry in entries if entry.is_a_link}
    others = changed - links - {".gitmodules"}
    deferred = {name for name in others if not could_be_rendered(name, names)}
    git.export_files(commit, changed - deferred, folder)
    for path in (Path(folder, name) for name in deferred):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    git.export_submodules(entries, folder)
    tree = Tree(folder, commit)
    tree.defer(deferred, lambda name: git.export_files(commit, [name], folder))
    return tree
