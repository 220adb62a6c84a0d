"""The names that the translation looks out for, and that runtime/ gives their old meaning."""

FUTURES = frozenset({"absolute_import", "division", "print_function", "unicode_literals"})

BUILTINS = frozenset(
    "StandardError apply basestring buffer chr cmp compile eval execfile file filter format hasattr hash input intern "
    "isinstance long map max min oct open ord print range raw_input reduce reload repr round sorted unichr unicode "
    "xrange zip".split()
)

# Methods of both str and bytes that take strings.
STRING_METHODS = frozenset(
    "count endswith find index lstrip partition replace rfind rindex rpartition rsplit rstrip split splitlines "
    "startswith strip".split()
)

ATTRIBUTES = STRING_METHODS | frozenset(
    "decode encode format join translate sort write findall finditer match search sub subn next message has_key "
    "iterkeys itervalues iteritems viewkeys viewvalues viewitems xreadlines im_class im_func im_self func_name "
    "func_code func_globals func_defaults func_closure func_dict func_doc".split()
)

# By the name of the function or method, since the translation cannot know whose it is.
TAKE_BYTES = frozenset("BytesIO BytesList FromString MergeFromString ParseFromString bytearray sendall".split())
GIVE_BYTES = frozenset(
    "BZ2File GzipFile SerializeToString as_bytes check_output communicate compress decompress digest eval extractfile "
    "getvalue open pack read readline readlines recv run tobytes tostring unpack urlopen".split()
)
