"""The HTML report, in a real Chromium that has no network."""

import json
import re
from html.parser import HTMLParser

import pytest
from browser import chromium, set_screen
from gitops import app, chart, settings
from reviews import review
from selenium.webdriver import ActionChains, Keys
from support import cli, deployment, need, obj, output_of, stream, write_tree
from sync_stories import claim, with_spec

import manifest_fixups as mf
from manifest_fixups._formats.page.writing import page
from manifest_fixups._formats.sync_report import SyncReport

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = [
    "<script>window.ran = 1</script>",
    "</script><img src=x onerror='window.ran = 1'>",
    '"><iframe src="https://evil.example">',
    "</style></title></details><link rel=stylesheet href=//evil.example/a.css>",
    "<!-- {{ 7 * 7 }} {% raw %} &amp; javascript:alert(1)",
]


@pytest.fixture(scope="module")
def driver():
    need("chromium", "chromedriver")
    with chromium() as started:
        yield started


def config(changed):
    lines = [changed if number == 20 else f"line {number}" for number in range(40)]
    return obj("ConfigMap", "settings", data={"app.conf": "\n".join(lines) + "\n"})


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The page for a change to two environments that loses data, has errors and hides a Secret."""
    need("git", "helm")
    folder = tmp_path_factory.mktemp("page")
    environments = [{"name": name, "roots": [f"{name}.yaml"]} for name in ("live", "test")]
    before = {"live.yaml": stream(app("shop"), app("db")), "test.yaml": app("mail")}
    before |= {"db/claim.yaml": claim(), "db/a.yaml": config("level = debug for all")}
    before |= {"shop/web.yaml": with_spec(deployment(), replicas=1), **chart("mail")}
    before |= {"shop/key.yaml": obj("Secret", "key", stringData={"a": "hunter-one"})}
    after = {"db/claim.yaml": None, "db/a.yaml": config("level = warn for all")}
    after |= {"shop/web.yaml": with_spec(deployment(image="nginx:1.28"), replicas=-1)}
    after |= {"shop/key.yaml": obj("Secret", "key", stringData={"a": "hunter-two"})}
    after |= {"shop/new.yaml": obj("Service", "new", spec={"ports": [{"port": 80}, {"port": 0}]})}
    after |= {"mail/templates/b.yaml": '{{ fail "the cause" }}'}
    files = before | settings(environments=environments)
    done = review(folder / "repo", files, after, "--format=html")
    return write_tree(folder, {"report.html": done.stdout}) / "report.html"


@pytest.fixture
def opened(driver, report):
    set_screen(driver, 1280)
    driver.get("about:blank")
    driver.get_log("performance")
    driver.get(report.as_uri())
    return driver


def texts(driver, selector):
    """The texts of the elements that a reader can see or scroll to."""
    script = """return [...document.querySelectorAll(arguments[0])]
        .filter((e) => e.checkVisibility()).map((e) => e.textContent.trim())"""
    return driver.execute_script(script, selector)


def press(driver, *keys):
    ActionChains(driver).send_keys(*keys).perform()


def tab_to(driver, text):
    for _ in range(80):
        press(driver, Keys.TAB)
        if driver.switch_to.active_element.get_attribute("textContent").strip() == text:
            return
    pytest.fail(f"the key Tab does not reach {text!r}")


def requests_of(driver):
    events = (json.loads(entry["message"])["message"] for entry in driver.get_log("performance"))
    sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
    return {event["params"]["request"]["url"] for event in sent} - {"data:,"}


def test_it_loads_nothing_and_starts_with_the_harm(opened, report):
    assert requests_of(opened) == {report.as_uri()} and opened.get_log("browser") == []
    assert texts(opened, "h1") == ["Fails: 5 errors; also 1 loss of data"]
    assert texts(opened, "#overview h2") == ["Lost data", "Errors", "Images"]
    assert "the cause" in texts(opened, "#overview .message")[0]


def test_the_tree_has_environments_apps_and_objects(opened):
    assert texts(opened, ".environment > summary") == ["live", "test"]
    assert texts(opened, ".environment > details > summary") == ["db 2", "shop 3", "mail"]
    assert texts(opened, "nav li")[:2] == [
        "PersistentVolumeClaim/data in shop",
        "ConfigMap/settings in shop",
    ]


def test_every_link_leads_to_one_element(opened):
    script = """return [...document.links].map((a) => document.querySelectorAll(
        `[id="${a.getAttribute("href").slice(1)}"]`).length)"""
    assert set(opened.execute_script(script)) == {1}


def test_changed_words_are_marked_and_far_context_is_folded(opened):
    assert texts(opened, "del mark")[0] == "debug" and texts(opened, "ins mark")[0] == "warn"
    assert texts(opened, "div.row") == [f"line {n}" for n in (17, 18, 19, 21, 22, 23)]
    assert texts(opened, ".context > summary") == ["18 unchanged lines", "16 unchanged lines"]


def test_a_finding_stands_below_its_field(opened):
    script = """return [...document.querySelectorAll(".diff .finding")]
        .map((e) => [e.previousElementSibling.textContent.trim(), e.textContent])"""
    beside = dict(opened.execute_script(script))
    assert "/spec/replicas" in beside["spec.replicas"]
    assert "/spec/ports/1/" in beside["- port: 0"]


def test_a_secret_is_masked(opened):
    text = opened.execute_script("return document.documentElement.textContent")
    assert "(masked, changed)" in text and "hunter" not in text and "aHVudGVy" not in text


@pytest.mark.parametrize(
    ("typed", "objects", "apps"),
    [
        ("NGINX:1.28", ["Deployment/web in shop"], ["live/shop"]),
        ("live/db claim", ["PersistentVolumeClaim/data in shop"], ["live/db"]),
        ("cause", [], ["test/mail"]),
        ("[(nothing", [], []),
    ],
)
def test_the_filter(opened, typed, objects, apps):
    everything = texts(opened, "h2, h3, nav li")
    press(opened, "/", typed)
    assert texts(opened, ".object h3") == texts(opened, "nav li") == objects
    assert texts(opened, "h2 a") == apps
    assert texts(opened, "#matches") == [f"{len(objects)} of 5 objects"]
    press(opened, *[Keys.BACKSPACE] * len(typed))
    assert texts(opened, "h2, h3, nav li") == everything


def background(driver):
    return driver.execute_script("return getComputedStyle(document.body).backgroundColor")


def test_the_theme_follows_the_system_unless_one_is_chosen(opened):
    light = background(opened)
    set_screen(opened, 1280, scheme="dark")
    assert background(opened) != light
    opened.find_element("id", "light").click()
    assert background(opened) == light


def test_it_is_read_by_keyboard_and_without_scripts(driver, report):
    set_screen(driver, 1280)
    driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        driver.get("about:blank")
        driver.get(report.as_uri())
        assert texts(driver, "search") == []
        light = background(driver)
        press(driver, Keys.TAB, Keys.TAB, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
        assert background(driver) != light
        tab_to(driver, "ConfigMap/settings in shop")
        press(driver, Keys.ENTER)
        assert texts(driver, ".object:has(:target) h3") == ["ConfigMap/settings in shop"]
        tab_to(driver, "18 unchanged lines")
        press(driver, Keys.ENTER)
        assert "line 0" in texts(driver, "div.row")
    finally:
        driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_a_link_unfolds_its_object_in_a_large_diff_and_stays_the_same(driver, tmp_path):
    def page_of(count):
        maps = (obj("ConfigMap", f"c{n}", data={"a": f"value {n}"}) for n in range(count))
        write_tree(tmp_path, {"old": "", "new": stream(*maps)})
        output_of(cli("diff", "old", "new", "--output=html=a.html", cwd=tmp_path))
        return (tmp_path / "a.html").read_text()

    [link] = re.findall('href="(#[^"]+)">ConfigMap/c7<', page_of(8))[:1]
    page_of(400)
    driver.get((tmp_path / "a.html").as_uri() + link)
    assert texts(driver, ".object[open] ins")[-1] == "a: value 7"
    assert len(texts(driver, ".object[open]")) == 1


def hostile_page(text):
    def side(value):
        tree = obj("a.example/v1/Tree", text, text, spec={text: value, "b": f"{text}\n{value}\n"})
        return [tree, deployment(text, image=value), deployment("twin", image=value)]

    old = mf.Manifest([*side(text), obj("v1/Namespace", text)])
    changes = mf.diff(
        old, mf.Manifest([*side(f"{text}2"), obj("ConfigMap", text, data={text: text})])
    )
    found = mf.Finding(text, "error", text, text, text, text, file=text, path=f"/{text}")
    apps = [mf.AppReview(text, "changed", text, [text], changes, [found], text)]
    files = mf.ChangedFiles([text], [text], [text], [text])
    return "".join(page(SyncReport(mf.Review(apps, [text], files, [text], [text]), ["immutable"])))


class Structure(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.parts = set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.parts.add((tag, *(name for name, _ in attributes)))


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_stays_text(driver, tmp_path, text):
    written = hostile_page(text)
    assert Structure(written).parts == Structure(hostile_page("plain")).parts
    address = (write_tree(tmp_path, {"a.html": written}) / "a.html").as_uri()
    driver.get("about:blank")
    driver.get_log("performance")
    driver.get(address)
    assert driver.execute_script("return window.ran") is None
    assert requests_of(driver) == {address} and driver.get_log("browser") == []
    assert texts(driver, ".environment > summary") == [text]
    press(driver, "/", text)
    assert f"Deployment/{text}" in texts(driver, ".object h3")


def test_characters_that_hide_or_reorder_text_are_shown_as_escapes():
    written = hostile_page("a\u202eb\u200bc\x1b")
    assert "a\\u202eb\\u200bc\\x1b" in written and not re.search("[\u202e\u200b\x1b]", written)


def test_a_phone_does_not_scroll_sideways(driver, tmp_path):
    write_tree(tmp_path, {"a.html": hostile_page("x" * 300)})
    set_screen(driver, 360)
    driver.get((tmp_path / "a.html").as_uri())
    assert driver.execute_script("return document.documentElement.scrollWidth") <= 360


def test_marks_leave_a_value_as_it_is(driver, tmp_path):
    sides = {n: obj("ConfigMap", "a", data={"ip": f"fd0{n}::1", "b": f"{n}\n::x\n"}) for n in "12"}
    cli("diff", "1", "2", "--output=html=a.html", cwd=write_tree(tmp_path, sides))
    driver.get((tmp_path / "a.html").as_uri())
    assert texts(driver, "ins, div.row") == ["b: |", "2", "::x", "ip: fd02::1"]
