"""Writes a recording. docs/same-numbers.md describes the format."""

from __future__ import absolute_import

import hashlib
import io
import json
import os
import platform
import zipfile

import numpy as np

from . import graphs, steps

FORMAT, VERSION = "graphrt recording", 1


def as_array(value):
    return np.array(value, object) if isinstance(value, bytes) else np.asarray(value)


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode("utf-8")


class Recorder(object):
    def __init__(self, path, scratch, most_steps, most_bytes, stop):
        self._archive = zipfile.ZipFile(path, "w", zipfile.ZIP_STORED, allowZip64=True)
        self._scratch, self._most_steps, self._room, self._stop = scratch, most_steps, most_bytes, stop
        self._stored, self._pending, self._steps = set(), {}, 0
        self.hooks = steps.Hooks(self)

    def _array(self, value):
        value = as_array(value)
        if value.dtype.kind in "OSU":
            texts = [as_bytes(text) for text in value.ravel().tolist()]
            if any(as_bytes(self._scratch.folder) in text for text in texts):
                return None  # A path, which is another in each run.
            content = json.dumps({"shape": value.shape, "texts": [text.decode("latin-1") for text in texts]})
            content, suffix = as_bytes(content), ".json"
        else:
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            content, suffix = buffer.getvalue(), ".npy"
        name = "arrays/" + hashlib.sha256(content).hexdigest()[:24] + suffix
        if name not in self._stored:
            self._pending[name] = content
        return name

    def _entries(self, named):
        return [[name, self._array(value)] for name, value in named]

    def _tensors(self, pairs):
        return self._entries((tensor.name, value) for tensor, value in pairs if graphs.has_plain_value(tensor))

    def _variables(self, session, ops):
        values = graphs.read(session, ops)
        steps.unread(session).difference_update(values)
        return self._entries((op.name, values[op]) for op in sorted(values, key=lambda op: op._id))

    def observe(self, step):
        from tensorflow.python.framework import errors

        if self._steps >= self._most_steps:
            self._end("steps")
        session, plan, watched = step.session, step.plan, step.watched()
        entry = {
            "file": os.path.basename(step.file), "line": step.line, "direct": step.is_direct,
            "before": self._variables(session, list(steps.unread(session))), "feeds": self._tensors(step.feeds.items()),
            "seeds": plan.seeds(), "error": None, "results": [], "sources": [], "inner": [], "after": [],
        }
        try:
            values = step.run(step.without_races(step.feeds), watched)
        except errors.OpError as error:
            self._write(dict(entry, error=type(error).__name__))
            raise
        results, more = values[:len(step.fetches)], list(zip(watched, values[len(step.fetches):]))
        entry["results"] = self._entries(
            (key, value) for key, tensor, value in zip(step.keys, step.fetches, results)
            if graphs.has_plain_value(tensor))
        entry["sources"] = self._tensors(more[:len(plan.sources)])
        entry["inner"] = self._entries(
            ("%s %s" % (tensor.op.type, tensor.name), steps.sample(value))
            for tensor, value in more[len(plan.sources):])
        entry["after"] = self._variables(session, plan.variables if plan.writes else [])
        self._write(entry)
        return results

    def _fits(self, name, entry):
        self._pending[name] = as_bytes(json.dumps(entry, sort_keys=True))
        pending, self._pending = self._pending, {}
        self._room -= sum(len(content) + 200 for content in pending.values())  # With zip's own headers.
        if self._room >= 0:
            for member in sorted(pending):
                self._archive.writestr(zipfile.ZipInfo(member), pending[member])
            self._stored.update(pending)
        return self._room >= 0

    def _write(self, entry):
        if not self._fits("steps/%d.json" % self._steps, entry):
            self._end("size")
        self._steps += 1

    def _end(self, reason):
        self.close(reason)
        self._stop()

    def close(self, reason):
        import tensorflow as tf

        session = self.hooks.last_session
        if reason == "exit" and session is not None and not session._closed:
            self._fits("last.json", self._variables(session, list(steps.unread(session))))
        manifest = {
            "format": FORMAT, "version": VERSION, "steps": self._steps, "ended_by": reason,
            "other_threads": self.hooks.other_threads,
            "stack": "TensorFlow %s, NumPy %s, Python %s" % (tf.__version__, np.__version__, platform.python_version()),
        }
        self._archive.writestr(zipfile.ZipInfo("recording.json"), json.dumps(manifest, sort_keys=True))
        self._archive.close()
