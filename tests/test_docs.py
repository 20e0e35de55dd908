"""The examples run: each script in examples/, and each Python block of the README and docs/."""

import re
from pathlib import Path

import pytest
from support import ROOT, run_python

import logreg_fast

PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = {page.name: PYTHON_BLOCK.findall(page.read_text("utf-8")) for page in PAGES}


@pytest.mark.parametrize("page", [page for page, blocks in BLOCKS.items() if blocks])
def test_python_blocks(page, tmp_path, monkeypatch):
    """A page's blocks run in order, and share their variables."""
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "__main__"}
    for number, block in enumerate(BLOCKS[page], 1):
        if "import onnxruntime" in block:  # it has no wheel for the newest Python
            pytest.importorskip("onnxruntime")
        exec(compile(block, f"{page}, block {number}", "exec"), variables)


@pytest.mark.parametrize("script", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example_scripts(script, tmp_path):
    assert run_python(ROOT / "examples" / script, cwd=tmp_path).stdout


def test_every_paper_that_the_code_cites_is_in_the_references():
    """A paper is known by its last author and its year."""
    citation = re.compile(r"([A-Z][a-z]+)(?:'s)?[\s#,]+\(?((?:19|20)\d\d)[);]")
    package = Path(logreg_fast.__file__).parent
    sources = [*package.rglob("*.py"), *package.rglob("*.pxi")]
    cited = {paper for path in sources for paper in citation.findall(path.read_text("utf-8"))}
    references = (ROOT / "docs/theory.md").read_text("utf-8").partition("## References")[2]
    assert cited
    assert cited <= set(citation.findall(references))
