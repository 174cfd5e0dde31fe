"""The HTML report in a real browser, which a script of ours drives from a page around it."""

import json
import os
import re
import shutil
import subprocess
from html import escape, unescape

import pytest

from derivations import check_file

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--dump-dom",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]  # fmt: skip
NOTES = r"""
Prose with <img src=x onerror=alert(1)> and 1 < 2 & "quotes", where $1 + 1 = 2$.
$$ \frac{(a + b)^2}{2} = \frac{a^2 + 2ab + b^2}{2} = \frac{a^2 + b^2}{2} + 2ab $$
$$ \text{<script>alert(1)</script>} = \href{javascript:alert(1)}{ $$
"""
DRIVER = """<iframe width="900" height="900" srcdoc="%s" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const shown = query => all(query).filter(e => e.checkVisibility());
  const verdicts = () => shown('.badge').map(e => e.textContent);
  const [over, under] = [...shown('mfrac')[0].children].map(e => e.getBoundingClientRect());
  const seen = {all: verdicts(), stacked: over.bottom <= under.top};
  seen.notes = shown('.refuted .notes')[0].innerText;
  for (const verdict of ['refuted', 'proved']) {
    page.querySelector('nav .' + verdict).click();
    seen[verdict] = verdicts();
  }
  seen.foreign = all('script, img, link, [src], [href]:not([href^=\\'#\\'])').length;
  document.title = JSON.stringify(seen);
"></iframe>"""


@pytest.mark.skipif(BROWSER is None, reason="no Chromium on the PATH")
def test_steps_are_typeset_marked_and_filtered(tmp_path):
    (tmp_path / "notes.md").write_text(NOTES)
    driver = tmp_path / "driver.html"
    driver.write_text(DRIVER % escape(check_file(tmp_path / "notes.md").html()), "utf-8-sig")
    command = [BROWSER, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", driver.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))

    assert seen["all"] == ["proved", "refuted", "unread"]
    assert seen["refuted"] == ["refuted"]
    assert seen["proved"] == ["proved", "proved"]
    assert seen["stacked"]
    assert "the left side is" in seen["notes"]
    assert seen["foreign"] == 0
