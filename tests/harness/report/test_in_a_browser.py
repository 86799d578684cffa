import html
import json
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

# Runs after the page's own script, presses a figure's two buttons, and writes down what it saw.
PROBE = """
<script>
const seen = { errors: [], saved: {} };
addEventListener("error", (event) => seen.errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => seen.errors.push(event.blockedURI));
HTMLAnchorElement.prototype.click = function () { seen.saved[this.download] = this.href; };
addEventListener("load", async () => {
  for (const button of document.querySelector("figure").querySelectorAll("button")) {
    await button.onclick();
  }
  seen.title = document.title;
  seen.overflow = document.documentElement.scrollWidth - innerWidth;
  seen.requests = performance.getEntriesByType("resource").length;
  seen.cells = [...document.querySelectorAll("td")].map((cell) => cell.innerText);
  seen.cut = [...document.querySelectorAll("svg text")].filter((text) => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
  }).map((text) => text.textContent);
  seen.heights = [...document.querySelectorAll("figure > svg")].map((svg) => svg.clientHeight);
  document.body.innerHTML = "<output></output>";
  document.querySelector("output").textContent = JSON.stringify(seen);
});
</script>
"""


@pytest.fixture(scope="module", params=[1280, 500])
def seen(request, page):
    probed = page.with_name("probed.html")
    probed.write_text(page.read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    command = [
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--virtual-time-budget=10000",
        f"--user-data-dir={page.with_name('profile')}",
        f"--window-size={request.param},900",
        probed.as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(html.unescape(re.findall("<output>(.*)</output>", done.stdout)[-1]))


def test_the_page_opens_offline_and_runs_nothing_from_the_results(seen, awkward):
    assert (seen["title"], seen["errors"], seen["requests"]) == ("optarena report", [], 0)
    assert set(awkward) <= set(seen["cells"])


def test_everything_fits_the_window(seen):
    assert seen["overflow"] <= 0
    assert seen["cut"] == []
    assert min(seen["heights"]) > 80


def test_a_figure_saves_as_svg_and_png(seen):
    assert seen["saved"]["all-offline-tasks-iqm.svg"].startswith("data:image/svg+xml")
    assert seen["saved"]["all-offline-tasks-iqm.png"].startswith("data:image/png")
    assert len(seen["saved"]["all-offline-tasks-iqm.png"]) > 20_000
