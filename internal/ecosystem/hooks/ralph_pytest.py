"""A pytest plugin that writes one JSON event for each test.

pytest finds it as an entry point on PYTHONPATH, so where it is out of reach it
is simply not loaded.
"""

import json
import os
import tempfile

import pytest

NO_TESTS = 5
LIMIT = 1200  # escaped, an event must stay within the reader's 16 KB a line


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    # Runners that the tests themselves start are kept out of the results.
    folder = os.environ.pop("RALPH_TEST_EVENTS", "")
    if not os.path.isdir(folder):
        yield
        return
    hooks = os.path.dirname(__file__)
    for name in ("PATH", "PYTHONPATH"):
        kept = [p for p in os.environ.pop(name, "").split(os.pathsep) if not p.startswith(hooks)]
        if any(kept):
            os.environ[name] = os.pathsep.join(kept)

    recorder = Recorder(folder, str(getattr(early_config, "rootpath", None) or early_config.rootdir))
    early_config.pluginmanager.register(recorder)
    outcome = yield
    if outcome.excinfo:
        recorder.write("", "failed", str(outcome.excinfo[1]))


class Recorder:
    def __init__(self, folder, root):
        descriptor, self.path = tempfile.mkstemp(prefix="events.", dir=folder)
        os.write(descriptor, b"{}\n")
        os.close(descriptor)
        self.root = root
        self.open = open  # tests may patch the built-in
        self.dumps = json.dumps
        self.outcomes = {}
        self.found = False

    def write(self, nodeid, outcome, message="", name=""):
        file, _, test = nodeid.partition("::")
        file = os.path.normpath(os.path.join(self.root, file))
        if not test and os.path.isdir(file):
            file = os.path.join(file, "*")
        if len(message) > LIMIT:  # cut between words, since half a secret cannot be masked
            message = message[-LIMIT:].partition(" ")[2]
        event = {"file": file, "name": test or name, "outcome": outcome, "message": message}
        with self.open(self.path, "a", encoding="utf-8") as out:
            out.write(self.dumps(event) + "\n")

    def pytest_configure(self, config):
        # Neither setting changes the verdict; both let every test have its say.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    def pytest_collectreport(self, report):
        if report.skipped:
            self.found = True
            self.write(report.nodeid, "skipped", name="(whole file)")
        elif report.failed or "::" not in report.nodeid:
            self.write(report.nodeid.partition("::")[0], report.outcome, report.longreprtext)

    def pytest_deselected(self):
        self.found = True

    def pytest_runtest_logreport(self, report):
        earlier = self.outcomes.get(report.nodeid, ("", ""))[0]
        if earlier != "failed" and (report.failed or report.skipped or report.when == "call"):
            self.outcomes[report.nodeid] = (report.outcome, report.longreprtext if report.failed else "")
        if report.when not in ("setup", "call") and report.nodeid in self.outcomes:
            outcome, message = self.outcomes.pop(report.nodeid)
            if outcome != "rerun":
                self.write(report.nodeid, outcome, message)

    def pytest_sessionfinish(self, session):
        # A project with no tests passes; a request for certain tests that finds none does not.
        config = session.config
        asked = config.option.keyword or config.option.markexpr or any(".py" in arg for arg in config.args)
        if session.exitstatus == NO_TESTS and not self.found and not asked:
            session.exitstatus = 0
