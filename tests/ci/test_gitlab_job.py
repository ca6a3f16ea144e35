"""The job for GitLab: its own scripts, with the real curl and a stand-in for GitLab's API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from pull_requests import PullRequest
from support import EXAMPLES, deployment, execute, need, write_tree

[JOB] = yaml.safe_load((EXAMPLES / "pull-request/gitlab-ci.yaml").read_text()).values()
NOTES, BOT = "/projects/3/merge_requests/7/notes", {"id": 9}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/user":
            return self._answer(BOT)
        assert address.path == NOTES
        page, size = (int(parse_qs(address.query)[key][0]) for key in ("page", "per_page"))
        self._answer(self.server.notes[(page - 1) * size : page * size])

    def do_POST(self):
        assert self.path == NOTES
        self.server.notes.append({"id": len(self.server.notes), "author": BOT, **self._form()})
        self._answer({})

    def do_PUT(self):
        self.server.notes[int(self.path.removeprefix(f"{NOTES}/"))].update(self._form())
        self._answer({})

    def _form(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        return {"body": form["body"][0]}

    def _answer(self, value):
        self.send_response(200 if self.headers["PRIVATE-TOKEN"] == "token" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def gitlab():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.notes = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def push(tmp_path, gitlab):
    need("git", "curl", "jq")
    request = PullRequest(tmp_path)

    def run(files, is_merged=True, token="token", fails_to_install=False):
        request.push(files)
        checkout = request.check_out(f"refs/pull/7/{'merge' if is_merged else 'head'}")
        write_tree(checkout, {".next-sync-cache/restored.yaml": {"a": 1}})
        env = {
            "CI_API_V4_URL": f"http://127.0.0.1:{gitlab.server_port}",
            "CI_JOB_NAME_SLUG": "next-sync",
            "CI_JOB_URL": "https://gitlab.example/jobs/1",
            "CI_MERGE_REQUEST_PROJECT_ID": 3,
            "CI_MERGE_REQUEST_IID": 7,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": request.fork_point,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": request.base if is_merged else "",
            "MAMBA_ROOT_PREFIX": tmp_path / "base",
            "REVIEW_TOKEN": token,
            "XDG_CACHE_HOME": checkout / ".next-sync-cache",
            "no_proxy": "127.0.0.1",
        }
        # The tools are installed already.
        lines = [line for line in JOB["before_script"] if " install " not in line]
        lines += ["false"] if fails_to_install else JOB["script"]
        done = execute("bash", "-eo", "pipefail", "-c", "\n".join(lines), cwd=checkout, env=env)
        after = execute("bash", "-c", "\n".join(JOB["after_script"]), cwd=checkout, env=env)
        assert after.returncode == 0, after.stderr
        assert fails_to_install or (checkout / JOB["artifacts"]["paths"][0]).exists()
        return done

    return run


def image(tag):
    return {"web/a.yaml": deployment(image=f"nginx:{tag}")}


@pytest.mark.parametrize("is_merged", [True, False])
def test_only_the_requests_own_change_is_shown(push, gitlab, is_merged):
    done = push(image(2), is_merged)
    [body] = (note["body"] for note in gitlab.notes)
    assert done.returncode == 0 and "+ image: nginx:2" in body and "theirs" not in body
    assert "Covered: 2 apps and 1 changed file." in body and "/artifacts/file/report.html)" in body


def test_each_push_updates_the_one_comment_among_many(push, gitlab):
    mark = "<!-- manifest-fixups next-sync -->"
    gitlab.notes += ({"id": n, "author": {"id": 1}, "body": mark} for n in range(150))
    assert push({"README.md": "a"}).returncode == 0 and len(gitlab.notes) == 150
    for files, options, code, words in [
        (image(2), {}, 0, "nginx:2"),
        ({"web/a.yaml": deployment("other") | {"metadata": {"name": "web"}}}, {}, 1, "**Fails: "),
        ({"README.md": "a"}, {}, 0, "concerns no app"),
        (image(2), {"fails_to_install": True}, 1, "did not finish"),
    ]:
        assert push(files, **options).returncode == code
        assert len(gitlab.notes) == 151 and words in gitlab.notes[-1]["body"]
    assert {note["body"] for note in gitlab.notes[:150]} == {mark}


def test_a_fork_gets_the_verdict_without_a_comment(push, gitlab):
    done = push(image(2), token="")
    assert done.returncode == 0 and "nginx:2" in done.stdout and gitlab.notes == []
