"""Makes unittest's text runner write one JSON event for each test.

Python loads this module at its start, from PYTHONPATH. It then loads the
sitecustomize that it hides, and does nothing more until unittest is imported.
"""

import os
import sys

LIMIT = 1200  # escaped, an event must stay within the reader's 16 KB a line


def identify(test):
    """Returns the unit and name of a test, or the unit and "" for a failed import or fixture."""
    test = getattr(test, "test_case", test)  # a subtest counts as its test
    kind, method = type(test), getattr(test, "_testMethodName", "")
    if kind.__module__ == "unittest.loader":
        return method, ""
    if kind.__name__ == "_ErrorHolder":  # described as "setUpClass (module.Class)"
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        unit, name = owner.rpartition(".")[0] if fixture.endswith("Class") else owner, ""
    elif test.id().startswith(kind.__module__ + "."):
        unit, name = kind.__module__, test.id()[len(kind.__module__) + 1 :]
    else:  # a doctest, or a class with ids of its own
        unit, _, name = test.id().rpartition(".")
    if unit == "__main__":
        unit = os.path.abspath(getattr(sys.modules[unit], "__file__", unit))
    return unit or kind.__module__, name


def events(started, result):
    outcomes = {identify(test): ("passed", "") for test in started}
    for test, _ in result.skipped + result.expectedFailures:
        unit, name = identify(test)
        if not hasattr(test, "test_case"):
            outcomes.pop((unit, name), None)
            outcomes[unit, name or "(whole file)"] = ("skipped", "")
    unexpected = [(test, "It passed, but is marked as an expected failure.") for test in result.unexpectedSuccesses]
    for test, message in result.failures + result.errors + unexpected:
        if len(message) > LIMIT:  # cut between words, since half a secret cannot be masked
            message = message[-LIMIT:].partition(" ")[2]
        outcomes[identify(test)] = ("failed", message)
    outcomes["*", ""] = ("failed", "The runner stopped early, so later tests did not run.") if result.shouldStop else ("passed", "")
    return [{"file": unit, "name": name, "outcome": outcome, "message": message} for (unit, name), (outcome, message) in outcomes.items()]


def patch(module):
    import json
    import tempfile

    original, dumps, open_file = module.TextTestRunner.run, json.dumps, open  # tests may patch these

    def run(runner, suite):
        # Runners that the tests themselves start are kept out of the results.
        folder = os.environ.get("RALPH_TEST_EVENTS", "")
        if not os.path.isdir(folder):
            return original(runner, suite)
        del os.environ["RALPH_TEST_EVENTS"]
        descriptor, path = tempfile.mkstemp(prefix="events.", dir=folder)
        os.write(descriptor, b'{"file": "*", "outcome": "failed"}\n')  # stays if the process dies
        os.close(descriptor)
        started, make_result = [], runner._makeResult

        def watched_result():
            result = make_result()
            start = result.startTest
            result.startTest = lambda test: (started.append(test), start(test))[1]
            return result

        runner._makeResult = watched_result
        try:
            result = original(runner, suite)
        finally:
            del runner._makeResult
            os.environ["RALPH_TEST_EVENTS"] = folder
        with open_file(path, "w") as out:
            out.writelines(dumps(event) + "\n" for event in events(started, result))
        return result

    module.TextTestRunner.run = run


class PatchOnImport:
    def find_spec(self, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), patch(module))
        return spec


if sys.version_info >= (3, 5):
    from importlib.machinery import PathFinder

    if "RALPH_TEST_EVENTS" in os.environ:
        sys.meta_path.insert(0, PatchOnImport())
    hidden = PathFinder.find_spec(__name__, [p for p in sys.path if not os.path.exists(os.path.join(p, "ralph_pytest.py"))])
    if hidden and hidden.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules[__name__])
