import pytest

from graphrt.errors import InputError
from graphrt.legacy.packages.declared import Declared


def wishes(project, files):
    for name, content in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        wish.name + (wish.requirement.url or str(wish.requirement.specifier)) for wish in Declared(project, []).wishes
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_as_any_editor_saved_it(project, encoding, end):
    text = end.join(["a == 1.0  # für é", "", "B_c>=2 \\", "  --hash=sha256:00", "-r sub\\more.txt"])
    files = {"requirements.txt": text.encode(encoding), "sub/more.txt": "d\n-r ../requirements.txt"}
    assert wishes(project, files) == ["a==1.0", "b-c>=2", "d"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a=1.2", ["a==1.2"]), ("a>=3.", ["a>=3"]), ("a>=1.*", ["a>=1"]), ("a==1.*", ["a==1.*"]),
        ("a; python_version < '3'", []), ("sklearn", ["scikit-learn"]), ("-e .", []),
        ("a @ file:///tmp/build/80754af9/a_1600/work", ["a"]),
        ("-e git://github.com/me/a.git@v1#egg=b-1.0", ["bgit+https://github.com/me/a.git@v1"]),
        ("https://example.org/tensorflow-0.12.0-cp27-none-linux_x86_64.whl", None),
    ],
)
def test_lines_of_the_time(project, line, expected):
    assert wishes(project, {"requirements.txt": line}) == ([f"tensorflow{line}"] if expected is None else expected)


def test_every_kind_of_file_with_the_main_one_first(project):
    files = {
        "requirements-dev.txt": "b",
        "requirements.txt": "a",
        "setup.py": "print 'old'\nA = ['c>=1']\nA += ['d']\nif 1: A.append('e')\nsetup(install_requires=A + ['f'])",
        "setup.cfg": "[options]\ninstall_requires =\n  g  # note\n",
        "environment.yml": "dependencies:\n- i=1.10\n- main::j=2.0.1=py36_0\n- k >=1\n- jpeg=9b\n- pip:\n  - h==1",
    }
    assert wishes(project, files) == [
        "a",
        "b",
        "c>=1",
        "d",
        "e",
        "f",
        "g",
        "h==1",
        "i==1.10.*",
        "j==2.0.1",
        "k>=1",
        "jpeg",
    ]


def test_what_setup_py_computes_is_told(project):
    assert wishes(project, {"setup.py": "setup(\ninstall_requires=['a'] + compute())"}) == ["a"]
    assert "setup.py: line 2 computes" in Declared(project, []).notes[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("requirements.txt", "a\nPython 3.6", "requirements.txt:2: 'Python 3.6'"),
        ("requirements.txt", "-r absent.txt", "no such file"),
        ("environment.yml", "dependencies: [", "not valid YAML"),
        ("environment.yml", "name: a", "no list"),
        ("setup.cfg", "no section", "Cannot read"),
    ],
)
def test_bad_input_names_its_place(project, name, text, message):
    with pytest.raises(InputError, match=message):
        wishes(project, {name: text})
