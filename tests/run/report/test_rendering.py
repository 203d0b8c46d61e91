import shutil
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from hookcheck.run.report import markdown, page
from hookcheck.run.report.results import Item, ItemResult, Results

HOSTILE = (
    "</pre></style></title><script>document.title=1</script><img src=http://127.0.0.1:9/a onerror=alert(1)>"
    "\"'`````|[x](http://127.0.0.1:9/b) {{ 7*7 }} @someone\x1b[2J\u202e"
)
PLAIN_ROUND = {"purpose": "apply", "lane": 0, "asker": "apply", "more_changes": 0, "should_change_nothing": False}


def results(*items, **more):
    succeeded = not any(item.result.is_bad for item in items)
    return Results(items, more.pop("succeeded", succeeded), datetime(2026, 1, 2, tzinfo=UTC), 3, "sandbox", **more)


def everywhere(text):
    """A passed bundle, and then a failed one with `text` in every place that holds users' text."""
    task = {"name": text, "place": text, "status": "failed", "seconds": 1, "no_log": False, "detail": text}
    step = {"hook": text, "stage": text, "place": text, "node": text, "failure": text, "tasks": [task], "output": text}
    step["reboots"] = 1
    change = {"subject": text, "node": text, "summary": text, "writer": text, "diff": ["@@ -1 +1 @@", f"+{text}"]}
    steps = [{**step, "start": 0, "seconds": 1}, {**step, "stage": "later", "start": 1, "seconds": 3}]
    round_ = {"title": "Apply", "scenario": text, "fault": text, "steps": steps, "changes": [change]}
    rounds = [{**PLAIN_ROUND, **round_}]
    run = {"case": text, "unreached": [text], "kept": [text], "rounds": rounds}
    details = {"warnings": [text], "notes": [text], "stand_ins": [text], "run": run}
    return results(
        Item("good", "lint", ItemResult.PASSED),
        Item(text, text, ItemResult.FAILED, f"{text}\n{text}", details),
        Item(text, "reset", ItemResult.SKIPPED, text),
        Item(text, "order"),
        caveats=[text],
    )


@pytest.mark.slow
def test_the_page_in_a_browser(tmp_path):
    file = tmp_path / "report.html"
    file.write_text(page.render(everywhere(HOSTILE)))
    browser = shutil.which("google-chrome") or shutil.which("chromium")  # On Ubuntu the second is a confined snap.
    assert browser, "Install Chromium or Google Chrome: scripts/setup --tests"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser).new_page()
        requests, complaints = [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(file.as_uri())

        assert tab.title() == "hookcheck: 1 of 4 checks did not pass"
        shown = HOSTILE.replace("\x1b", "\ufffd").replace("\u202e", "\ufffd")
        assert tab.locator("h2").all_inner_texts() == [shown, "good"]
        assert tab.get_by_text("order: not run").is_visible()
        assert tab.get_by_text("1 reboot").first.is_visible()
        assert not tab.locator(".add").is_visible()
        tab.get_by_text("1 difference in state").click()
        assert tab.locator(".add").inner_text().strip() == f"+{shown}"
        short, long = (bar.bounding_box() for bar in tab.locator("rect").all())
        assert long["width"] == pytest.approx(3 * short["width"], rel=0.02)
        assert long["x"] == pytest.approx(short["x"] + short["width"], abs=1)
        assert tab.locator("script, img, [onerror], a:not([href^='#'])").count() == 0
        assert (requests, complaints) == ([file.as_uri()], [])

        background = "getComputedStyle(document.body).backgroundColor"
        light = tab.evaluate(background)
        tab.emulate_media(color_scheme="dark")
        assert tab.evaluate(background) != light
        tab.set_viewport_size({"width": 360, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") == 360

        # Even markup that did get in could do nothing.
        tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert tab.evaluate("window.ran") is None


def test_users_text_makes_no_markup_in_markdown():
    def structure(text):
        tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(everywhere(text)))
        parts = [part for token in tokens for part in (token, *(token.children or ()))]
        return [(part.type, part.content * ("html" in part.type)) for part in parts if part.type != "text"]

    assert structure(HOSTILE + "\n# title\n```") == structure("plain|")
    assert "\x1b" not in markdown.render(everywhere(HOSTILE))


def test_a_long_summary_fits_a_comment_and_keeps_failures_first():
    passed = [Item(f"good-{n}", "lint", ItemResult.PASSED) for n in range(500)]
    failed = [Item(f"bad-{n}" + "*" * 300, "apply", ItemResult.FAILED, "é`" * 9000) for n in range(500)]
    text = markdown.render(results(*passed, *failed))
    assert len(text.encode()) < 65_536
    assert "500 of 1000 checks did not pass" in text
    assert "### ❌ `bad-0" in text
    assert "good-" not in text
    assert text.splitlines()[-1].startswith("Left out for length")


@pytest.mark.parametrize(
    ("outcomes", "more", "headline", "result"),
    [
        (["passed", "passed"], {}, "2 checks passed", "passed"),
        (["passed", "skipped"], {}, "1 check passed, of 2", "passed"),
        (["passed", "error"], {}, "1 of 2 checks did not pass", "failed"),
        (["passed"], {"succeeded": False}, "The run did not succeed", "not run"),
        (["passed", "not run"], {"succeeded": False, "interrupted": True}, "The run was interrupted", "not run"),
        (["skipped"], {}, "Nothing was checked", "not run"),
        ([], {}, "Nothing was checked", "not run"),
    ],
)
def test_only_a_run_that_passed_looks_so(outcomes, more, headline, result):
    run = results(*(Item("a", "check", ItemResult(outcome)) for outcome in outcomes), **more)
    assert (run.headline, run.result) == (headline, result)
    assert headline in page.render(run)


def test_each_set_of_nodes_is_a_story_and_many_of_one_check_are_folded():
    def played(lane, asker, title, **more):
        empty = {"scenario": "", "fault": "", "steps": [], "changes": []}
        return {**PLAIN_ROUND, **empty, "lane": lane, "asker": asker, "title": title, **more}

    rounds = [played(0, "apply", "Apply"), played(0, "persistent", "Reboot", purpose="reboot")]
    rounds += [played(1, "upgrade", "Apply at <main>"), played(1, "upgrade", "Upgrade")]
    rounds += [played(2 + n, "resumable", f"Stopped {n}", fault="no" * (n == 3)) for n in range(12)]
    run = {"case": "a", "unreached": [], "kept": [], "rounds": rounds}
    html = page.render(results(Item("m", "apply", ItemResult.PASSED, details={"run": run})))
    assert "Each node was shut down and booted" in html
    assert "On other nodes: Apply at &lt;main&gt; → Upgrade" in html
    assert "On 12 other sets of nodes, of which 1 had a round that failed" in html
    assert html.count('<details class="story bad" open>') == 1
