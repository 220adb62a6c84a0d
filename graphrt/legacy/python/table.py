"""Names that have left the standard library since 3.7."""

from __future__ import annotations

from graphrt._patching.names import Moved

_HERE = "graphrt.legacy.python"

NAMES = [
    *(
        Moved(f"collections.{name}", f"collections.abc:{name}")
        for name in (
            "AsyncGenerator", "AsyncIterable", "AsyncIterator", "Awaitable", "Callable", "Collection", "Container",
            "Coroutine", "Generator", "Hashable", "ItemsView", "Iterable", "Iterator", "KeysView", "Mapping",
            "MappingView", "MutableMapping", "MutableSequence", "MutableSet", "Reversible", "Sequence", "Set",
            "Sized", "ValuesView",
        )
    ),
    Moved("base64.decodestring", "base64:decodebytes"),
    Moved("base64.encodestring", "base64:encodebytes"),
    Moved("cgi.escape", f"{_HERE}.removed:escape"),
    Moved("configparser.SafeConfigParser", "configparser:ConfigParser"),
    Moved("fractions.gcd", f"{_HERE}.removed:gcd"),
    Moved("inspect.ArgSpec", f"{_HERE}.removed:ArgSpec"),
    Moved("inspect.getargspec", f"{_HERE}.removed:getargspec"),
    Moved("inspect.formatargspec", f"{_HERE}.removed:formatargspec"),
    Moved("math.factorial", f"{_HERE}.removed:factorial"),
    Moved("os.errno", "errno:"),
    Moved("json.load", f"{_HERE}.removed:load"),
    Moved("json.loads", f"{_HERE}.removed:loads"),
    Moved("time.clock", f"{_HERE}.removed:clock"),
]

MEMBERS = [
    Moved("threading.Thread.isAlive", "threading:Thread.is_alive"),
    Moved("html.parser.HTMLParser.unescape", f"{_HERE}.removed:unescape"),
    Moved("configparser.RawConfigParser.readfp", "configparser:RawConfigParser.read_file"),
    *(
        Moved(f"unittest.TestCase.{old}", f"unittest:TestCase.{new}")
        for old, new in {
            "assertAlmostEquals": "assertAlmostEqual", "assertEquals": "assertEqual", "assert_": "assertTrue",
            "assertNotEquals": "assertNotEqual", "assertRaisesRegexp": "assertRaisesRegex",
            "assertRegexpMatches": "assertRegex", "failIf": "assertFalse", "failUnless": "assertTrue",
            "assertNotAlmostEquals": "assertNotAlmostEqual", "failUnlessEqual": "assertEqual",
            "failIfEqual": "assertNotEqual", "failUnlessRaises": "assertRaises",
        }.items()
    ),
]

MODULES = [
    Moved("imp", f"{_HERE}.imp"),
    Moved("pkg_resources", f"{_HERE}.pkg_resources"),
]
