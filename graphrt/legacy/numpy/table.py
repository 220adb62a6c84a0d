"""NumPy's removed names."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_REMOVED = "graphrt.legacy.numpy.removed"

TOP_LEVEL = {
    **{name: f"builtins:{name}" for name in ("bool", "complex", "float", "int", "object", "str")},
    "long": "builtins:int",
    "unicode": "builtins:str",
    "math": "math",
    "warnings": "warnings",
    **{
        old: f"numpy:{new}"
        for new, olds in {
            "all": "alltrue", "any": "sometrue", "asmatrix": "mat", "bool_": "bool8", "bytes_": "string_ bytes0",
            "clongdouble": "clongfloat longcomplex", "complex128": "complex_ cfloat", "complex64": "singlecomplex",
            "cumprod": "cumproduct", "float64": "float_", "inf": "Inf Infinity PINF infty", "intp": "int0",
            "longdouble": "longfloat", "nan": "NaN NAN", "ndim": "rank", "object_": "object0", "prod": "product",
            "round": "round_", "sctypeDict": "typeDict", "str_": "unicode_ str0", "uintp": "uint0", "void": "void0",
            "exceptions.AxisError": "AxisError", "exceptions.ComplexWarning": "ComplexWarning",
            "exceptions.ModuleDeprecationWarning": "ModuleDeprecationWarning",
            "exceptions.TooHardError": "TooHardError",
            "exceptions.VisibleDeprecationWarning": "VisibleDeprecationWarning",
            "char.chararray": "chararray", "lib.npyio.DataSource": "DataSource",
        }.items()
        for old in olds.split()
    },
    "loads": "pickle:loads",
    **{
        name: f"{_REMOVED}:{name}"
        for name in (
            "NINF", "NZERO", "PZERO", "RankWarning", "alen", "asfarray", "asscalar", "cast", "find_common_type",
            "issctype", "issubclass_", "issubsctype", "msort", "obj2sctype", "sctypes", "sctype2char", "maximum_sctype",
        )
    },
}
DTYPE_NAMES = {
    "bool8": "bool_", "complex_": "complex128", "float_": "float64", "int0": "intp", "string_": "bytes_",
    "unicode_": "str_", "Float32": "float32", "Float64": "float64", "Int32": "int32", "Int64": "int64",
}
NOT_STARRED = {"long", "unicode", "warnings"}

NAMES: list[Row] = [
    *(Moved(f"numpy.{old}", new) for old, new in TOP_LEVEL.items()),
    Moved("numpy.lib.pad", "numpy:pad"),
    *(
        Unsupported(f"numpy.{name}", f"Install numpy-financial and use numpy_financial.{name}.")
        for name in ("fv", "ipmt", "irr", "mirr", "nper", "npv", "pmt", "ppmt", "pv", "rate")
    ),
]

# Private now. Everything that people imported from them is at the top level too.
MODULES = [
    Moved(f"numpy.lib.{name}", "numpy")
    for name in (
        "arraypad", "arraysetops", "function_base", "histograms", "index_tricks", "nanfunctions", "polynomial",
        "shape_base", "twodim_base", "type_check", "ufunclike", "utils",
    )
]
