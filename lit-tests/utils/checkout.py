"""Copies the sources, as they are now, to a new git repository."""

import shutil
import sys
from pathlib import Path

from toolchain import call

ROOT = Path(__file__).parents[2]


def copy_to(directory):
    shutil.rmtree(directory, ignore_errors=True)
    unwanted = shutil.ignore_patterns(".git", "target", "__pycache__", ".*_cache")
    shutil.copytree(ROOT, directory, symlinks=True, ignore=unwanted)


if __name__ == "__main__":
    copy_to(sys.argv[1])
    git = ["git", "-C", sys.argv[1], "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in ["init --initial-branch=main", "add --all", "commit --no-gpg-sign --message=test"]:
        call([*git, *step.split()])
