import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from eqopt.cli import main
from support.explaining import DIVISIONS, SHIFT

MARKUP = "</code><img src=x onerror=\"document.title='ran'\"> & $file <script>"
# Appended to a copy of the page: uses it as a reader would, and writes down what it finds.
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)], box = each => each.getBoundingClientRect();
const shown = () => all(".remark").filter(each => box(each).height).length;
const [before, after] = all(".pane").map(box), classes = all(".egraph .class").map(box);
const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const found = {
  title: document.title,
  images: document.images.length,
  fetched: performance.getEntriesByType("resource").length,
  lines: all("#before .line code").map(each => each.textContent),
  sideBySide: before.top === after.top && before.right <= after.left && after.right <= innerWidth,
  remarkLines: all(".remark").map(each => each.previousElementSibling.firstChild.textContent),
  bars: all(".bar").map(each => box(each).width),
  chosenNodes: all(".node.chosen text").map(each => each.textContent),
  labelsFit: all(".node").every(each => box(each.lastChild).right <= box(each.querySelector("rect")).right),
  overlap: classes.some(a => classes.some(b => meet(a, b))),
  shown: [shown()],
};
document.querySelector("input[value=stopped]").click();
found.shown.push(shown());
all("#before .line")[3].click();
found.picked = all("#after .picked").map(each => each.textContent);
document.body.textContent = JSON.stringify(found);
</script>"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.mlir").write_text(DIVISIONS)
    (tmp_path / "my.rules").write_text(SHIFT)
    return ["explain", "in.mlir", "--rule-file", "my.rules", "--rules", "user", "--cost", "speed"]


def test_text(command, capfd):
    assert main([*command, "--rule", "to-shift"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert lines[3:7] == [
        "in.mlir:5:8: remark: to-shift: stopped by guard `power-of-two` [is_pow2(C)]: C is 6",
        "  %b = arith.divui %x, %c6 : i32",
        "       ^",
        "in.mlir:6:8: remark: to-shift: no match at my.rules:2:26: `C` needs a constant, and %y is none",
    ]
    assert lines[-1].startswith("1 chosen, 1 stopped, 1 no match; cost ")


def test_json_of_a_split_file_saved_on_windows(command, tmp_path):
    (tmp_path / "in.mlir").write_bytes(f"\ufeff{DIVISIONS}// -----\n{DIVISIONS}".replace("\n", "\r\n").encode())
    assert main([*command, "--json", "--split-input-file", "--verify", "-o", "out.json"]) == 0
    document = json.loads((tmp_path / "out.json").read_text())
    assert document["version"] == 1
    assert [(each["line"], each["guard"]) for each in document["remarks"]] == [
        (4, None), (5, "power-of-two"), (13, None), (14, "power-of-two"),
    ]  # fmt: skip
    assert document["rounds"][-1]["cost"] < document["rounds"][0]["cost"] < document["initial_cost"]


def test_an_unknown_rule_writes_nothing(command, tmp_path, capfd):
    assert main([*command, "--rule", "to-shfit", "--html", "out.html"]) == 2
    assert "did you mean `to-shift`?" in capfd.readouterr().err
    assert not (tmp_path / "out.html").exists()


def test_an_empty_file_has_a_page(command, tmp_path):
    (tmp_path / "in.mlir").write_text("")
    assert main([*command, "--html", "out.html"]) == 0
    assert "no remarks; cost 0 -&gt; 0" in (tmp_path / "out.html").read_text()


def test_the_page_in_a_browser(command, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("needs chromium on PATH")
    source = f"{DIVISIONS}// {MARKUP} größer"
    (tmp_path / "a&b'.mlir").write_text(source, encoding="utf-8")
    assert main(["explain", "a&b'.mlir", *command[2:], "--html", "out.html"]) == 0
    page = tmp_path / "out.html"
    page.write_text(page.read_text("utf-8").replace("</body>", PROBE + "</body>"), "utf-8")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"]
    flags += ["disable-component-update", f"user-data-dir={tmp_path / 'profile'}", "window-size=1200,900", "dump-dom"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)  # it refuses to start as root otherwise
    words = [browser, *(f"--{flag}" for flag in flags), page.as_uri()]
    dom = subprocess.run(words, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    found = json.loads(unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert (found["title"], found["images"], found["fetched"]) == ("eqopt explain: a&b'.mlir", 0, 0)
    assert found["lines"] == source.split("\n")
    assert found["sideBySide"]
    assert found["remarkLines"] == ["4", "5"]
    assert found["bars"][0] > found["bars"][-1] > 0
    assert found["chosenNodes"] == ["arith.shrui(%x, 3)"]
    assert found["labelsFit"]
    assert not found["overlap"]
    assert found["shown"] == [2, 1]
    assert ["arith.shrui" in line for line in found["picked"]] == [True]
