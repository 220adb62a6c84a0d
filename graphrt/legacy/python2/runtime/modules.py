"""The modules of Python 2's standard library that have moved or changed."""

from __future__ import annotations

from typing import NamedTuple

_HERE = "graphrt.legacy.python2.runtime"


class Module(NamedTuple):
    bases: tuple[str, ...]  # Today's modules that hold its other names.
    names: dict[str, str] = {}  # Each "module:attribute", or the name of another row.


def _from(module: str, names: str, prefix: str = "") -> dict[str, str]:
    return {name: f"{_HERE}.{module}:{prefix}{name}" for name in names.split()}


def _own(module: str, names: str, **others: str) -> Module:
    """A module that is still there, with the replacements in the class of its name in stdlib.py."""
    return Module((module,), _from("stdlib", names, f"{module.replace('.', '_')}_.") | others)


_PICKLE = _from("pickles", "dump dumps load loads Pickler Unpickler HIGHEST_PROTOCOL")
_STRING_IO = Module((), _from("files", "StringIO"))

TABLE = {
    **{
        old: Module(tuple(new.split()))
        for old, new in {
            "BaseHTTPServer": "http.server",
            "ConfigParser": "configparser",
            "Cookie": "http.cookies",
            "HTMLParser": "html.parser",
            "Queue": "queue",
            "ScrolledText": "tkinter.scrolledtext",
            "SimpleHTTPServer": "http.server",
            "SimpleXMLRPCServer": "xmlrpc.server",
            "SocketServer": "socketserver",
            "Tkconstants": "tkinter.constants",
            "Tkinter": "tkinter",
            "UserList": "collections",
            "UserString": "collections",
            "__builtin__": "__builtin__",
            "anydbm": "dbm",
            "commands": "subprocess",
            "cookielib": "http.cookiejar",
            "copy_reg": "copyreg",
            "exceptions": "builtins",
            "future_builtins": "builtins",
            "htmlentitydefs": "html.entities",
            "httplib": "http.client",
            "repr": "reprlib",
            "thread": "_thread",
            "tkFileDialog": "tkinter.filedialog",
            "tkFont": "tkinter.font",
            "tkMessageBox": "tkinter.messagebox",
            "tkSimpleDialog": "tkinter.simpledialog",
            "ttk": "tkinter.ttk",
            "urlparse": "urllib.parse",
            "urllib2": "urllib.request urllib.error urllib.parse",
            "xmlrpclib": "xmlrpc.client",
        }.items()
    },
    "ConfigParser": Module(("configparser",), _from("stdlib", "ConfigParser SafeConfigParser", "configparser_.")),
    "StringIO": _STRING_IO,
    "cStringIO": _STRING_IO,
    "UserDict": Module(
        ("collections",),
        {
            "DictMixin": f"{_HERE}.stdlib:DictMixin",
            "IterableUserDict": "collections:UserDict",
        },
    ),
    "cPickle": Module(("pickle",), _PICKLE),
    "pickle": Module(("pickle",), _PICKLE),
    "sets": Module((), {"Set": "builtins:set", "ImmutableSet": "builtins:frozenset"}),
    "md5": Module((), dict.fromkeys(("new", "md5"), f"{_HERE}.stdlib:hashlib_.md5")),
    "urllib": Module(("urllib", "urllib.request", "urllib.parse", "urllib.error")),
    "base64": _own("base64", "b64encode b64decode urlsafe_b64encode urlsafe_b64decode encodestring decodestring"),
    "binascii": _own("binascii", "hexlify unhexlify crc32 b2a_hex a2b_hex"),
    "codecs": _own("codecs", "getreader getwriter open"),
    "hashlib": _own("hashlib", "md5 sha1 sha224 sha256 sha384 sha512"),
    "itertools": _own(
        "itertools",
        "imap",
        izip="builtins:zip",
        ifilter="builtins:filter",
        izip_longest="itertools:zip_longest",
        ifilterfalse="itertools:filterfalse",
    ),
    "json": _own("json", "dump dumps"),
    "math": _own("math", "ceil floor"),
    "operator": _own(
        "operator",
        "isNumberType isSequenceType isMappingType",
        div=f"{_HERE}.division:divide",
        __div__=f"{_HERE}.division:divide",
        idiv=f"{_HERE}.division:divide_in_place",
    ),
    "os": _own("os", "fdopen tmpfile write", getcwdu="os:getcwd", path="os.path", errno="errno"),
    "os.path": _own("os.path", "join walk"),
    "re": Module(("re",), _from("patterns", "compile escape findall finditer match search split sub subn")),
    "string": _own(
        "string",
        "maketrans translate join joinfields split strip lstrip rstrip lower upper replace find rfind count "
        "zfill ljust rjust center capitalize index",
        letters="string:ascii_letters",
        lowercase="string:ascii_lowercase",
        uppercase="string:ascii_uppercase",
        atoi="builtins:int",
        atol="builtins:int",
        atof="builtins:float",
    ),
    "struct": _own("struct", "pack unpack unpack_from"),
    "subprocess": _own("subprocess", "Popen"),
    "sys": _own(
        "sys",
        "version_info version hexversion setdefaultencoding exc_clear",
        maxint="sys:maxsize",
    ),
    "types": Module(
        ("types",),
        {
            **{
                f"{old}Type": f"builtins:{new}"
                for old, new in {
                    "Boolean": "bool",
                    "Class": "type",
                    "Complex": "complex",
                    "Dict": "dict",
                    "Dictionary": "dict",
                    "Float": "float",
                    "Int": "int",
                    "List": "list",
                    "Long": "int",
                    "Object": "object",
                    "Slice": "slice",
                    "String": "str",
                    "Tuple": "tuple",
                    "Type": "type",
                    "Unicode": "str",
                    "XRange": "range",
                }.items()
            },
            **_from("stdlib", "StringTypes MethodType", "types_."),
            "FileType": f"{_HERE}.files:File",
        },
    ),
    "zlib": _own("zlib", "compress decompress crc32 adler32"),
}
