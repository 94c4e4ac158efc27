"""MkDocs hooks that make a site out of Markdown that is written to be read in the repository.

They add the pages at the root, point links at the site's own paths, and fill in the references.
"""

import posixpath
import re
import subprocess
import sys
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
ROOT_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
}
# Code comes first, so that nothing in it is taken for a link.
CODE_OR_LINK = re.compile(
    r"^```.*?^```$|`[^`]*`|\[(?P<text>[^\[\]]*)\]\((?P<path>[^):#]+)(?P<anchor>#[^)]*)?\)",
    re.M | re.S,
)
# A line that marks where a reference goes. What follows it is for readers of the plain Markdown.
REFERENCE = re.compile(r"^<!-- reference: (\w+) -->$.*", re.M | re.S)


def on_files(files, config):
    for source, name in ROOT_PAGES.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown, page, config, files):
    folder = "" if page.file.src_uri in ROOT_PAGES.values() else "docs"
    markdown = CODE_OR_LINK.sub(lambda match: link_in_site(match, folder), markdown)
    return REFERENCE.sub(lambda match: reference(match[1]), markdown)


def link_in_site(match, folder):
    """The link as the site needs it. One to a file that is not in the site becomes plain text."""
    if not match["path"]:
        return match[0]
    path = posixpath.normpath(posixpath.join(folder, match["path"]))
    if not (ROOT / path).exists():
        raise PluginError(f"the link {match[0]} leads nowhere")
    if path not in ROOT_PAGES and not path.startswith("docs/"):
        return match["text"]
    target = ROOT_PAGES.get(path, path.removeprefix("docs/"))
    return f"[{match['text']}]({target}{match['anchor'] or ''})"


def reference(name):
    """Made in a process of its own, since it replaces PyTorch with a stand-in."""
    command = [sys.executable, ROOT / "tools" / "reference.py", name]
    return subprocess.check_output(command, encoding="utf-8")
