"""Builds sites and reads their pages."""

import posixpath
import re
from html import unescape

from helpers import cudagen, write


def build_site(folder, *options):
    cudagen("--emit", "html", *options, "-o", folder)
    return folder / "html"


def site_of(folder, header):
    """For the text of a header, whose module is `sample`."""
    return build_site(folder, "--header", write(folder / "sample.h", header))


def read(path):
    return path.read_text(encoding="utf-8")


def page(site, module, name):
    (path,) = (site / module).glob(f"*.{name}.html")
    return read(path)


def text_of(html):
    """As a browser shows it, on one line."""
    spaced = re.sub(r"</?(?:p|div|dt|dd|li|td|tr|h\d|small|figcaption)\b[^>]*>", " ", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def section(html, name):
    return re.search(rf'<section id="{name}">.*?</h2>(.*?)</section>', html, re.S)[1]


def facts(html):
    listed = re.search(r'<dl class="facts">(.*?)</dl>', html, re.S)[1]
    return {label: text_of(value) for label, value in re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", listed)}


def links(html):
    """Each address by its text."""
    return {text_of(text): href for href, text in re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', html, re.S)}


def python_blocks(html):
    """The code that has a copy button."""
    blocks = re.findall(r'<figure class="python">.*?<pre[^>]*>(.*?)</pre>', html, re.S)
    return [unescape(re.sub(r"<[^>]*>", "", block)) for block in blocks]


def broken_links(site):
    """Also ids that a page has twice, since a link can reach only one of them."""
    files = {path.relative_to(site).as_posix(): path for path in site.rglob("*")}
    pages = {name: read(path) for name, path in files.items() if name.endswith(".html")}
    ids = {name: re.findall(r' id="([^"<>]*)"[^<>]*>', html) for name, html in pages.items()}
    anchors = {name: set(found) for name, found in ids.items()}
    broken = [(name, "repeats an id") for name in pages if len(ids[name]) != len(anchors[name])]
    for name, html in pages.items():
        for href in set(re.findall(r'<(?:a|link|script) [^>]*?(?:href|src)="(?!https?:|data:)([^"]*)"', html)):
            path, _, anchor = href.partition("#")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
            if target not in files or (anchor and anchor not in anchors[target]):
                broken.append((name, href))
    return broken
