"""A pytest with the layer on, which collects files and runs single tests as conftest.py asks, a JSON line each."""

import faulthandler
import json
import os
import sys

import pytest

SECONDS_PER_REQUEST = 900


class Worker:
    def __init__(self):
        # Taken before pytest redirects them, and before a test can print.
        self.requests, self.replies = open(os.dup(0)), open(os.dup(1), "w")  # noqa: SIM115
        self.errors = open(os.dup(2), "w")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.items, self.reports = {}, []

    def pytest_collection(self):
        return True

    def pytest_collectreport(self, report):
        self.reports.append(report)

    pytest_runtest_logreport = pytest_collectreport

    def pytest_runtestloop(self, session):
        for line in self.requests:
            faulthandler.dump_traceback_later(SECONDS_PER_REQUEST, exit=True, file=self.errors)
            self.reports.clear()
            print(json.dumps(self.answer(session, **json.loads(line))), file=self.replies, flush=True)
            faulthandler.cancel_dump_traceback_later()
        return True

    def answer(self, session, file, name=None, next_name=None):
        if file not in self.items:
            self.items[file] = {item.nodeid.partition("::")[2]: item for item in session.perform_collect([file])}
        items = self.items[file]
        if name is not None:
            session.config.hook.pytest_runtest_protocol(item=items[name], nextitem=items.get(next_name))
        return {
            "names": list(items) if name is None else [],
            "failures": [self.text(report) for report in self.reports if report.failed],
            "skips": [
                getattr(report, "wasxfail", None) or self.reason(report) for report in self.reports if report.skipped
            ],
        }

    @staticmethod
    def reason(report):
        return report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"

    @staticmethod
    def text(report):
        return "\n".join([report.longreprtext, *(f"--- {title} ---\n{text}" for title, text in report.sections)])


if __name__ == "__main__":
    del sys.path[0]
    pytest.main(["--legacy", "-q", "-p", "no:cacheprovider", *sys.argv[1:]], plugins=[Worker()])
