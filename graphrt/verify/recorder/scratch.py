"""A private view of the file system, so that a program under test overwrites nothing.

The working folder is copied to <scratch>/root/<its full path>. The folders above it hold links to what is really
there, so `../data` is found. A link is replaced by a copy when the program first writes to it.
"""

from __future__ import absolute_import

import functools
import io
import os
import shutil
import sys
import tempfile
import threading

MOST_BYTES_COPIED = 512 << 20
MOST_FILES_COPIED = 20000

READ, WRITE, REPLACE, BY_MODE = "read", "write", "replace", "by mode"
_TEXT = (str, type(u""))


def _is_under(path, folder):
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class Scratch(object):
    def __init__(self, folder):
        self.folder = os.path.realpath(folder)
        self._root = os.path.join(self.folder, "root")
        self._written = set()
        self._busy = threading.local()

    def mirror(self, real):
        drive, rest = os.path.splitdrive(real)
        return os.path.normpath(os.path.join(self._root, drive.replace(":", "").lstrip(os.sep), rest.lstrip(os.sep)))

    def original(self, path):
        return path.replace(self._root, "")

    def prepare(self, script):
        """Copies the project. Returns the working folder and the script to use."""
        here = os.path.realpath(os.getcwd())
        found = os.path.realpath(script)
        self._copy([os.path.dirname(found), here] if os.path.exists(script) else [here])
        os.mkdir(os.path.join(self.folder, "tmp"))
        return self.mirror(here), self.mirror(found) if os.path.isabs(script) else script

    def _copy(self, folders):
        room, files, seen = MOST_BYTES_COPIED, MOST_FILES_COPIED, set()
        for folder in folders:  # The list grows, so the files nearest the top come first.
            if folder in seen or files <= 0:
                continue
            seen.add(folder)
            self._own_folder(folder)
            for name in sorted(os.listdir(folder)):
                path = os.path.join(folder, name)
                if os.path.islink(path) or not os.access(path, os.R_OK) or _is_under(path, self.folder):
                    continue
                if os.path.isdir(path):
                    if name != ".git" and not os.path.exists(os.path.join(path, "pyvenv.cfg")):
                        folders.append(path)
                elif os.path.isfile(path) and os.path.getsize(path) <= room and files > 0:
                    room, files = room - os.path.getsize(path), files - 1
                    self._own_file(path)

    def _own_folder(self, real):
        own = self.mirror(real)
        if os.path.dirname(real) != real:
            self._own_folder(os.path.dirname(real))
            if not os.path.islink(own):
                return
            os.unlink(own)
        elif os.path.isdir(own):
            return
        os.makedirs(own)
        for name in os.listdir(real) if os.access(real, os.R_OK) else ():
            os.symlink(os.path.join(real, name), os.path.join(own, name))

    def _own_file(self, real):
        own = self.mirror(real)
        if os.path.islink(own):
            os.unlink(own)
            shutil.copy2(real, own)

    def _redirect(self, path, use):
        given = path.__fspath__() if hasattr(path, "__fspath__") else path
        if isinstance(given, bytes) and not isinstance(given, str):
            return os.fsencode(self._redirect(os.fsdecode(given), use))
        if not isinstance(given, _TEXT) or not given or "://" in given or (use == READ and not self._written):
            return path
        folder, name = os.path.split(given.rstrip(os.sep) or given)
        real = os.path.join(os.path.realpath(folder), name) if use == REPLACE else os.path.realpath(given)
        is_device = os.path.exists(real) and not (os.path.isfile(real) or os.path.isdir(real))
        if is_device or _is_under(real, self.folder) or real.startswith(("/dev/", "/proc/")):
            return path
        if use != READ:
            is_folder = os.path.isdir(real) and not os.path.islink(real)
            nearest = real if is_folder else os.path.dirname(real)
            while not os.path.isdir(nearest):
                nearest = os.path.dirname(nearest)
            self._own_folder(nearest)
            if os.path.isfile(real):
                self._own_file(real)
            self._written.add(real)
        elif not any(_is_under(real, other) or real == os.path.dirname(other) for other in list(self._written)):
            return path
        return self.mirror(real) + (os.sep if given.endswith(os.sep) else "")

    def _cover(self, owner, names, *places):
        """Each place is (position, keyword, use) of a path among the arguments."""
        for name in names.split():
            if hasattr(owner, name):
                setattr(owner, name, self._covered(getattr(owner, name), places, isinstance(owner, type)))

    def _covered(self, function, places, is_method):
        def call(*args, **kwargs):
            if getattr(self._busy, "flag", False) or any(kwargs[key] is not None for key in kwargs if "dir_fd" in key):
                return function(*args, **kwargs)
            args = list(args)
            self._busy.flag = True
            try:
                for position, keyword, use in places:
                    if use == BY_MODE:
                        later = args[position + 1:]
                        use = _use_of(later[0] if later else kwargs.get("mode", kwargs.get("flags", "r")))
                    if position < len(args):
                        args[position] = self._redirect(args[position], use)
                    elif keyword in kwargs:
                        kwargs[keyword] = self._redirect(kwargs[keyword], use)
            finally:
                self._busy.flag = False
            return function(*args, **kwargs)

        # A partial, like a built-in function, does not become a method when a class holds it.
        return call if is_method else functools.partial(call)

    def cover_python(self):
        sys.dont_write_bytecode = True
        tempfile.tempdir = os.environ["TMPDIR"] = os.path.join(self.folder, "tmp")
        for module in (io, sys.modules.get("__builtin__") or sys.modules["builtins"]):
            self._cover(module, "open", (0, "file", BY_MODE))
        self._cover(os, "open", (0, "path", BY_MODE))
        self._cover(os, "stat lstat listdir scandir access", (0, "path", READ))
        self._cover(os, "mkdir chmod utime truncate chdir", (0, "path", WRITE))
        self._cover(os, "remove unlink rmdir", (0, "path", REPLACE))
        self._cover(os, "rename replace", (0, "src", REPLACE), (1, "dst", REPLACE))
        self._cover(os, "symlink link", (1, "dst", REPLACE))
        self._cover(shutil, "rmtree", (0, "path", REPLACE))

    def cover_h5py(self, h5py):
        self._cover(h5py.File, "__init__", (1, "name", BY_MODE))

    def cover_opencv(self, cv2):
        self._cover(cv2, "imwrite", (0, "filename", WRITE))
        self._cover(cv2, "imread", (0, "filename", READ))

    def cover_tensorflow(self, tf):
        from tensorflow.python.lib.io import file_io
        from tensorflow.python.summary.writer import event_file_writer

        owners = [file_io, tf.gfile, getattr(getattr(tf, "io", None), "gfile", None)]
        for owner in filter(None, owners + [sys.modules.get("tensorflow.python.platform.gfile")]):
            self._cover(owner, "file_exists file_exists_v2 Exists exists is_directory IsDirectory isdir list_directory "
                        "ListDirectory listdir get_matching_files Glob glob stat Stat", (0, "filename", READ))
            self._cover(owner, "create_dir MkDir mkdir recursive_create_dir MakeDirs makedirs", (0, "dirname", WRITE))
            self._cover(owner, "delete_file Remove remove", (0, "filename", REPLACE))
            self._cover(owner, "delete_recursively DeleteRecursively rmtree", (0, "dirname", REPLACE))
            self._cover(owner, "rename Rename", (0, "oldname", REPLACE), (1, "newname", REPLACE))
            self._cover(owner, "copy Copy", (0, "oldpath", READ), (1, "newpath", WRITE))
        self._cover(file_io.FileIO, "__init__", (1, "name", BY_MODE))
        self._cover(event_file_writer.EventFileWriter, "__init__", (1, "logdir", WRITE))
        self._cover(tf.python_io.TFRecordWriter, "__init__", (1, "path", WRITE))
        self._cover(tf.train.Saver, "save", (2, "save_path", WRITE))
        self._cover(tf.train.Saver, "restore", (2, "save_path", READ))


def _use_of(mode):
    if isinstance(mode, int):
        return WRITE if mode & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else READ
    return WRITE if set(mode or "a") & set("wax+") else READ
