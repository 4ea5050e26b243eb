# SPDX-License-Identifier: LGPL-2.1-or-later
"""The operator's page of parts: finding them, labelling them, and learning from that."""

import json
import os
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
from selenium.webdriver import Keys

from browser import Page, ask
from line import REPORT, TOKEN, make_job
from support import PATIENCE, read_report, run, wait_for
from test_operator import MARKUP, post, serving, state


def find(line, **query):
    status, body = ask(line, f"/review/parts?{urlencode(query)}")
    assert status == 200, body
    return [part["part"] for part in json.loads(body)]


def decode(answer):
    assert answer[0] == 200, answer[1]
    return cv2.imdecode(np.frombuffer(answer[1], np.uint8), cv2.IMREAD_COLOR)


def has_original(line, number):
    return json.loads(ask(line, f"/review/parts?before={number + 1}")[1])[0]["original"]


def update(line):
    return json.loads(ask(line, "/review/update")[1])


def test_parts_are_found_by_verdict_reason_lot_and_time():
    with serving("--lot", "it's") as line:
        line.send("gbd")
        assert post(line, "/lot", "%") == 204
        line.send("gb" + "g" * 50)
        times = [part["captured"] for part in read_report(REPORT)]
        assert find(line) == list(range(55, 7, -1)) and find(line, before=8) == [*range(7, 0, -1)]
        assert find(line, verdict="rejects") == [5, 3, 2]
        assert find(line, verdict="unknown") == find(line, reason="LAMP") == [3]
        assert find(line, lot="it's") == [3, 2, 1] and find(line, lot="%", verdict="fail") == [5]
        assert find(line, since=times[1], until=times[3]) == [
            part for part in (3, 2, 1) if times[1] <= times[part - 1] < times[3]]
        offered = json.loads(ask(line, "/review/suggestions")[1])
        assert offered["lots"] == ["%", "it's"]
        assert [find(line, reason=kind) for kind in offered["reasons"]] == [[5, 2], [3]]

        wait_for(lambda: has_original(line, 5))
        original = decode(ask(line, "/review/original?part=5"))
        assert np.abs(original[..., 1].astype(int) - line.bad).max() <= 4
        heat = cv2.resize(decode(ask(line, "/review/map?part=5")), (64, 48))
        assert heat[12, 16].max() > 200 > 50 > heat[36, 48].max()
        assert ask(line, "/review/original?part=4")[0] == 409

        for action in "good", "start":
            assert post(line, f"/review/{action}", "2", token="guess") == 403
        assert find(line, verdict="labelled") == [] and update(line)["step"] == "idle"
        assert [post(line, "/review/bad", part) for part in ("5", "4", "99")] == [204, 409, 409]
        assert find(line, verdict="labelled") == [5]
        assert post(line, "/review/start") == 202
        wait_for(lambda: update(line)["step"] == "failed")
        assert os.listdir("jobs/1-caps") == ["job.ini"] and "teach" in update(line)["why"]


def test_a_12_bit_original_is_shown_at_its_own_depth():
    source = "fdsrc blocksize=6144 ! rawvideoparse format=gray16-le width=64 height=48"
    make_job("job", elements="[spots]\nelement=clthreshold\nhigh=2400\n")
    with serving(job="job", source=source) as line:
        line.bad = line.bad.astype(np.uint16) * 16
        line.send("b")
        wait_for(lambda: has_original(line, 1))
        original = decode(ask(line, "/review/original?part=1"))
    assert np.abs(original[..., 1] - line.bad / 16).max() <= 4


def test_users_text_stays_text_and_the_keyboard_is_enough(browser):
    make_job("job", MARKUP, f"[spots]\nelement=clthreshold\nhigh=150\nlabel={MARKUP}\n")
    with serving("--lot", MARKUP, job="job") as line:
        line.send("bb")
        wait_for(lambda: has_original(line, 1) and has_original(line, 2))
        browser.resize(1024, 600)
        page = Page(browser, line, "parts")
        page.until("#parts", MARKUP)
        page.find("#parts button").send_keys(Keys.ENTER)
        browser.switch_to.active_element.send_keys(Keys.RIGHT)
        page.until("#part-title", "Part 1: FAIL")
        assert page.text("#part-reasons").count(MARKUP) == 3
        assert not browser.find_elements("css selector", "[onerror]")
        assert browser.execute_script("""return [...document.querySelectorAll(
            "header button, #filter input, #part button")].filter(each => {
              const box = each.getBoundingClientRect();
              return !each.hidden && (box.right > 1024 || box.bottom > 600 || box.height < 44);
            }).length""") == 0
        page.find("[value=bad]").send_keys(Keys.ENTER)
        browser.switch_to.active_element.send_keys("guess", Keys.ENTER)
        page.until("#ask-problem", "wrong")
        page.confirm(TOKEN)
        page.until("#part-note", "labelled bad")
        page.click("[value=bad]")
        page.until("#part-note", "no label")
        assert find(line, verdict="labelled") == []


def test_a_wrong_reject_is_learned_and_undone_while_the_line_runs(browser, network):
    def frame(seed, is_printed=False):
        pixels = np.random.default_rng(seed).normal(100, 2, (64, 64)).astype(np.uint8)
        pixels[20:40, 20:40] += np.uint8(70 * is_printed)
        return pixels

    def verdict_of_printed():
        wait_for(lambda: not state(line)["changing_job"])
        line.send("gb")
        return read_report(REPORT)[-1]["verdict"]

    os.mkdir("good")
    for seed in range(8):
        cv2.imwrite(f"good/{seed}.png", frame(seed))
    run(["clinspect", "teach", "good", "-o", "caps", "--size", "32", "--network", network])
    taught = Path("caps/job.ini").read_text()
    with serving(job="caps", width=64, height=64) as line:
        line.good, line.bad = frame(0), frame(20, True)
        assert verdict_of_printed() == "fail"
        assert verdict_of_printed() == "fail"
        wait_for(lambda: has_original(line, 2) and has_original(line, 4))
        page = Page(browser, line)
        page.click("#rejects button:nth-child(2)")
        page.click("#judge")
        page.click("[value=good]")
        page.confirm(TOKEN)
        page.until("#part-note", "labelled good")
        page.click("#part [autofocus]")

        page.click("#learn")
        page.click("#start")
        page.until("#update-text", "0 of 1 now, 1 afterwards")
        assert "Rejects that would pass: 1" in page.text("#update-text")
        assert "Part 4\tno label\tFAIL\tPASS" in page.text("#changes")
        assert verdict_of_printed() == "fail" and Path("caps/job.ini").read_text() == taught
        assert post(line, "/review/apply", str(update(line)["number"] - 1)) == 409
        assert post(line, "/review/start") == 409

        for button, title, verdict in ("#apply", "is updated", "pass"), ("#undo", "undone", "fail"):
            page.click(button)
            page.until("#update-title", title)
            assert verdict_of_printed() == verdict

        # An update that nobody switched in leaves nothing behind, also when the run ends.
        files = set(os.listdir("caps"))
        assert post(line, "/review/start") == 202
        wait_for(lambda: update(line)["step"] == "ready")
        line.process.stdin.close()
        assert line.process.wait(PATIENCE) == 0
        wait_for(lambda: set(os.listdir("caps")) == files)
    assert Path("caps/job.ini").read_text() == taught
    run("clinspect report run --output run.csv".split())
    assert '"novelty.score",,,,,,,"caps","%",10,,100,' in Path("run.csv").read_text()
