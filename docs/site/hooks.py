"""Adds to the site what is no page in `docs/`: the README, the API reference, the viewer and code.

MkDocs calls the functions whose names begin with `on_`.
"""

import pkgutil
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
VIEWER = ROOT / "build/viewer"  # `make docs` writes it first.

_LINK_TO_CODE = re.compile(r"\]\(\.\./([^)#]+)\)")
_ROW_OF_NAMES = re.compile(r"^\| (`(?:evo|games)\.[^|]*)\|(.*)", re.MULTILINE)
_COLUMNS_IN_A_PARAGRAPH = re.compile(r"<p>(\w+\([^<]*?\S {2,}\S.*?)</p>", re.DOTALL)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the generated pages, the viewer, and each file of code that a page links to."""
    readme = (ROOT / "README.md").read_text("utf-8")
    front_page = readme.replace("](docs/", "](").replace('src="docs/', 'src="')
    linked = {
        path
        for page in files.documentation_pages()
        for path in _LINK_TO_CODE.findall(page.content_string)
    }
    files.append(File.generated(config, "index.md", content=front_page))
    files.append(File.generated(config, "api.md", content=_api_reference()))
    copies = {f"code/{path}.txt": ROOT / path for path in linked}
    copies |= {f"play/{path.relative_to(VIEWER).as_posix()}": path for path in VIEWER.rglob("*")}
    for name, path in copies.items():
        if path.is_file():
            files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Point the links to code at its copies."""
    return _LINK_TO_CODE.sub(r"](code/\1.txt)", markdown)


def on_page_content(html: str, **_: object) -> str:
    """Keep the columns of the docstrings that list functions beside their meanings."""
    return _COLUMNS_IN_A_PARAGRAPH.sub(r"<pre><code>\1</code></pre>", html)


def _api_reference() -> str:
    """Return a page with the docstring of each name and member that `python.md` makes public."""
    lines = ["# API reference", "", "These are the docstrings of [the public names](python.md)."]
    for names, about in _ROW_OF_NAMES.findall((ROOT / "docs/python.md").read_text("utf-8")):
        for name in re.findall(r"`([\w.]+)", names):
            item = pkgutil.resolve_name(name)
            mentioned = dict.fromkeys(re.findall(r"`(\w+)[`(]", about))
            members = [member for member in mentioned if hasattr(item, member)]
            lines += ["", f"::: {name}", "    options:", f"      members: {members or 'false'}"]
    return "\n".join(lines)
