"""Reads what a project says that it needs: requirements*.txt, setup.py, setup.cfg, environment.yml, notebooks."""

from __future__ import annotations

import configparser
import dataclasses
import os
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from graphrt._files import as_text
from graphrt.errors import InputError
from graphrt.legacy import notebook_cells, project_files
from graphrt.legacy.packages import setup_py, table

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_INDEX_OPTIONS = {"-i": "--index-url", "-f": "--find-links"} | {
    name: name for name in ("--index-url", "--extra-index-url", "--find-links", "--no-index")
}
_CONDA = re.compile(r"(?:\S+::)?([\w.-]+)\s*(?:(==?|\s)\s*([^\s=]+)(?:[=\s]\S+)?|([<>!~].*))?")
_WHEEL_OR_ARCHIVE = re.compile(r"([\w.-]+?)-\d[^/]*\.(whl|tar\.gz|zip)$")
_LOCATION = re.compile(r"[\w+]+://|git\+|\.{1,2}([/\\\[]|$)|/|[A-Za-z]:[/\\]|[^@]*\.whl$")


@dataclasses.dataclass
class Wish:
    requirement: Requirement
    source: str  # "requirements.txt:3"
    from_conda: bool = False

    @property
    def name(self) -> str:
        name = canonicalize_name(self.requirement.name)
        return table.RENAMED.get(name, name)


class Declared:
    """A project's wishes, the most binding first."""

    def __init__(self, project: Path, arguments: list[str]) -> None:
        self.project = project
        self.wishes: list[Wish] = []
        self.constraints: list[Wish] = []
        self.index_options: list[str] = []
        self.own_folders: list[Path] = []  # What `pip install -e` would have put on sys.path.
        self.notes: list[str] = []
        self._seen: set[Path] = set()
        for argument in arguments:
            self._line(argument, "the command line", project, self.wishes)
        files = [file for file in project.iterdir() if file.is_file()]
        for file in sorted(files, key=lambda file: (len(file.name), file.name)):
            if re.fullmatch(r"(?i)requirements?.*\.txt", file.name):
                self._requirements_file(file, self.wishes)
        self._setup_files(project)
        for file in sorted(files):
            if re.fullmatch(r"(?i)environment\.ya?ml", file.name):
                self._environment_file(file)
        for file in project_files.walk(project):
            if file.suffix.lower() == ".ipynb":
                self._notebook(file)

    def _notebook(self, file: Path) -> None:
        try:
            for number, requirement in notebook_cells.installed_by(notebook_cells.read(file)):
                self._line(requirement, f"{self._shown(file)}, cell {number}", file.parent, self.wishes)
        except InputError as error:
            self.notes.append(str(error))

    def _requirements_file(self, file: Path, into: list[Wish]) -> None:
        if file.resolve() in self._seen:
            return
        self._seen.add(file.resolve())
        text = _read(file)
        from_conda = "conda create --name" in text  # The header of `conda list --export`.
        pending = ""
        for number, line in enumerate(text.splitlines(), 1):
            pending += re.sub(r"(^|\s)#.*", "", line).strip()
            if pending.endswith("\\"):
                pending = pending[:-1] + " "
                continue
            source = f"{self._shown(file)}:{number}"
            if pending and from_conda:
                self._conda_line(pending, source)
            elif pending:
                self._line(pending, source, file.parent, into)
            pending = ""

    def _line(self, line: str, source: str, base: Path, into: list[Wish]) -> None:
        line = re.sub(r"\$\{(\w+)\}", lambda variable: os.environ.get(variable[1], variable[0]), line.strip())
        if option := _OPTION.fullmatch(line):
            self._option(option[1], option[2].strip("\"'"), source, base, into)
        elif _LOCATION.match(line):
            self._location(line, source, base, into)
        elif (requirement := _requirement(line, source)).marker is None or requirement.marker.evaluate({"extra": ""}):
            into.append(Wish(requirement, source))

    def _option(self, name: str, value: str, source: str, base: Path, into: list[Wish]) -> None:
        if name in ("-r", "--requirement", "-c", "--constraint"):
            file = base / value.replace("\\", "/")
            if not file.is_file():
                raise InputError(f"{source} includes {value!r}, and there is no such file.")
            self._requirements_file(file, into if name in ("-r", "--requirement") else self.constraints)
        elif name in ("-e", "--editable"):
            self._location(value, source, base, into)
        elif name in _INDEX_OPTIONS:
            place = value if "://" in value or not value else str(base / value.replace("\\", "/"))
            self.index_options.append(f"{_INDEX_OPTIONS[name]}={place}".rstrip("="))
        else:
            self.notes.append(f"{source}: the option {name} is not used.")

    def _location(self, location: str, source: str, base: Path, into: list[Wish]) -> None:
        if "://" not in location and not location.startswith("git+"):
            path = (base / re.sub(r"\[.*\]$", "", location).replace("\\", "/")).resolve()
            if path.is_dir():
                self._setup_files(path)
                self._add_own_folder(path)
                return
            if not path.exists() and not _WHEEL_OR_ARCHIVE.match(path.name):
                raise InputError(f"{source} names {location!r}, and there is no such file or folder.")
            location = path.as_uri()
        # GitHub closed its git:// service.
        location = re.sub(r"^(git\+)?git://github\.com", "git+https://github.com", location)
        url = urlsplit(location)
        fragment = parse_qs(url.fragment)
        last = url.path.rstrip("/").rpartition("/")[2]
        archive = _WHEEL_OR_ARCHIVE.match(last)
        name = fragment["egg"][0] if "egg" in fragment else archive[1] if archive else re.split(r"\.git\b|@", last)[0]
        if "egg" not in fragment and (hosted := re.search(r"/([^/]+)/(archive|tarball|zipball)/", url.path)):
            name = hosted[1]
        name = re.sub(r"(-|==)\d.*|-(dev|master)$", "", name)
        inside = f"#subdirectory={fragment['subdirectory'][0]}" if "subdirectory" in fragment else ""
        if self.project.name == name and (self.project / "setup.py").exists():
            return  # `pip freeze` lists the project itself.
        into.append(Wish(_requirement(f"{name} @ {location.partition('#')[0]}{inside}", source), source))

    def _setup_files(self, folder: Path) -> None:
        if folder in self._seen:
            return
        self._seen.add(folder)
        script, settings = folder / "setup.py", folder / "setup.cfg"
        if script.is_file():
            self._add_own_folder(folder)
            lines, unread = setup_py.requirements(script)
            self.notes += (f"{self._shown(script)}: {note}" for note in unread)
            for line in lines:
                self._line(line, self._shown(script), folder, self.wishes)
        if settings.is_file():
            parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
            try:
                parser.read_string(_read(settings), str(settings))
            except configparser.Error as error:
                raise InputError(f"Cannot read {settings}: {error}") from None
            for line in parser.get("options", "install_requires", fallback="").splitlines():
                if line.startswith("file:"):
                    self._option("-r", line[5:].strip(), self._shown(settings), folder, self.wishes)
                elif line.strip():
                    self._add_own_folder(folder)
                    self._line(line, self._shown(settings), folder, self.wishes)

    def _add_own_folder(self, folder: Path) -> None:
        has_src_layout = any((folder / "src").glob("*/__init__.py")) and not (folder / "src/__init__.py").exists()
        for own in [folder, folder / "src"] if has_src_layout else [folder]:
            if own not in self.own_folders:
                self.own_folders.append(own)

    def _environment_file(self, file: Path) -> None:
        source = self._shown(file)
        try:
            content = yaml.load(_read(file), yaml.BaseLoader)  # Strings only, so that 1.10 stays 1.10.
        except yaml.YAMLError as error:
            raise InputError(f"{source} is not valid YAML: {error}") from None
        entries = content.get("dependencies") if isinstance(content, dict) else None
        if not isinstance(entries, list):
            raise InputError(f"{source} has no list of `dependencies:`.")
        # pip ran last, so its releases are those that the author had.
        for entry in sorted(entries, key=lambda entry: isinstance(entry, str)):
            if isinstance(entry, str):
                self._conda_line(entry, source)
            elif isinstance(entry, dict) and isinstance(lines := entry.get("pip"), list):
                for line in lines:
                    self._line(str(line).replace("-r file:", "-r "), source, file.parent, self.wishes)

    def _conda_line(self, line: str, source: str) -> None:
        found = _CONDA.fullmatch(line.strip())
        if found is None:
            raise InputError(f"{source}: {line!r} is not a conda requirement, such as scipy=1.2.")
        name, operator, version, bounds = found.groups()
        if version and version[0] in "<>!~":
            version, bounds = None, version
        if version:
            version = version.rstrip("*.")
            bounds = f"=={version}" + ("" if operator == "==" or version.count(".") > 1 else ".*") if version else ""
        try:
            self.wishes.append(Wish(Requirement(name + (bounds or "")), source, from_conda=True))
        except InvalidRequirement:  # Such as jpeg=9b or _libgcc_mutex, which are no Python packages.
            if name[0].isalnum():
                self.wishes.append(Wish(Requirement(name.rstrip("._-")), source, from_conda=True))

    def _shown(self, file: Path) -> str:
        return str(file.relative_to(self.project) if file.is_relative_to(self.project) else file)


def _requirement(line: str, source: str) -> Requirement:
    text = re.split(r"\s--\w", line)[0].strip()  # --hash and --install-option are about files that we may not take.
    if re.search(r"@\s*file:///.*(/work|\.whl)$", text) and re.search(r"conda|croot|/ci[/_]|/tmp/build/", text):
        text = text.partition("@")[0]  # `pip freeze` under conda names the folder that the package was built in.
    # Forms that pip took until 2024, and `name=1.0`, which people type.
    text = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*?(?=\s*(,|;|$))", r"\1", text)
    text = re.sub(r"^([\w.-]+)\s*=\s*(\d[\w.]*)(=\w+)?$", r"\1==\2", text)
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise InputError(f"{source}: {line!r} is not a requirement, such as scipy==1.2.1. Correct it.") from None


def _read(file: Path) -> str:
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
    return as_text(file.read_bytes())
