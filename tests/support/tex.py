"""Debian's TeX Live and Poppler, for the tests of files that go into a paper."""

import os
import shutil
import subprocess

import pytest


def tool(name):
    if (path := shutil.which(name)) is None:
        assert not os.environ.get("CI"), f"CI must install {name}"
        pytest.skip(f"needs {name} on the PATH")
    return path


def compiled(source):
    """The text of the PDF that pdfLaTeX makes of `source`, and its log."""
    command = [
        tool("pdflatex"),
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        source.name,
    ]
    done = subprocess.run(command, cwd=source.parent, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output([tool("pdftotext"), "-layout", source.with_suffix(".pdf"), "-"], text=True)
    return text, done.stdout
