"""The examples run, and say what they are meant to."""

import doctest
import re
import runpy
import shutil

import pytest
from conftest import DATA, ROOT

import mergeforest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_of_a_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "examples" / "data")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("".join(blocks), {})


@pytest.mark.parametrize("name", ["Classifier", "Detector", "Transducer"])
def test_the_example_of_a_class_holds(name):
    example = doctest.DocTestParser().get_doctest(
        getattr(mergeforest, name).__doc__, {}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("classify", r"on the test file: (0\.[89]|1\.0)"),
        ("raw_log", r"^job-5[27]0 .*expected.*\njob-5[27]0 .*expected"),
        ("protocol", r"'LIST'\] with 150, not 530"),
    ],
)
def test_an_example_finds_what_it_should(name, expected, capsys):
    runpy.run_path(str(ROOT / "python" / "examples" / f"{name}.py"))
    assert re.search(expected, capsys.readouterr().out)
