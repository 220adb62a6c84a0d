/* Keeps NumPy's operators at full speed. The rules are those of the Python methods, and tests hold the two equal.
 *
 * operators.py and indexing.py put Python methods on NumPy's types, which every operation would have to pass. A gate
 * takes their place in the type's C slot. It goes straight to NumPy, and calls the Python method only for old code,
 * and only if the operands are of a kind on which NumPy 1 and 2 can differ, or if NumPy has refused them.
 */
#include "../../_patching/caller.h"
#include <stddef.h>

/* How an array and its dtype begin, in NumPy 1 and 2 alike. */
typedef struct { PyObject_HEAD PyTypeObject *scalar_type; } Dtype;
typedef struct { PyObject_HEAD char *data; int ndim; void *shape, *strides; PyObject *base; Dtype *dtype; } Array;

typedef struct {
    PyTypeObject *type;
    PyNumberMethods number;
    richcmpfunc compare;
} Original;

/* The order of the types that remember() is given; narrow ones follow. */
enum { ARRAY, FLOAT64, INT64, FLOAT32, UINT8, MOST_TYPES = 16 };
static Original originals[MOST_TYPES];
static int type_count;
static PyMappingMethods array_mapping;
static PySequenceMethods array_sequence;
static PyObject *is_old, *construct, *old_dtype;

static inline Original *original_of(PyObject *value) {
    PyTypeObject *own = Py_TYPE(value);
    if (own == &PyFloat_Type || own == &PyLong_Type || own->tp_as_number == NULL) return NULL;
    for (PyTypeObject *type = own; type != NULL; type = type->tp_base)
        for (int at = 0; at < type_count; at++)
            /* A subclass written in C inherits the gates; one written in Python calls the methods. */
            if (originals[at].type == type) return own->tp_as_number->nb_add == type->tp_as_number->nb_add ? &originals[at] : NULL;
    return NULL;
}

#define IS(type_, which) ((type_) == originals[which].type)

static inline int is_wide(PyTypeObject *type) {
    return type == &PyFloat_Type || type == &PyLong_Type || IS(type, FLOAT64) || IS(type, INT64);
}

static inline int is_between(PyObject *integer, long low, long high) {
    int overflow;
    long value = PyLong_AsLongAndOverflow(integer, &overflow);
    return !overflow && low <= value && value <= high;
}

static inline int agree_beside_array(PyTypeObject *elements, PyObject *other) {
    PyTypeObject *type = Py_TYPE(other);
    if (IS(type, ARRAY) && ((Array *)other)->ndim) return 1;
    if (type == elements) return 1;
    if (IS(elements, FLOAT64) || IS(elements, INT64)) return is_wide(type) || IS(type, FLOAT32);
    if (IS(elements, FLOAT32) && type == &PyFloat_Type) return fabs(PyFloat_AS_DOUBLE(other)) < 3.4e38;
    if (IS(elements, FLOAT32) && type == &PyLong_Type) return is_between(other, -32768, 65535);
    if (IS(elements, UINT8)) return type == &PyFloat_Type || (type == &PyLong_Type && is_between(other, 0, 255));
    return 0;
}

/* Whether both NumPys surely give the same result, if they give one. When in doubt, 0. */
static inline int agree(PyObject *left, PyObject *right) {
    PyTypeObject *first = Py_TYPE(left), *second = Py_TYPE(right);
    if (IS(first, ARRAY)) return ((Array *)left)->ndim && agree_beside_array(((Array *)left)->dtype->scalar_type, right);
    if (IS(second, ARRAY)) return ((Array *)right)->ndim && agree_beside_array(((Array *)right)->dtype->scalar_type, left);
    if (is_wide(first) && is_wide(second)) return 1;
    Original *one = original_of(left), *other = original_of(right);
    return one && other && one != &originals[ARRAY] && other != &originals[ARRAY];
}

/* After a failure: 1, with the error cleared, if old code may get an answer from the Python method. */
static int gets_second_try(void) {
    if (!PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_OverflowError)) return 0;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    /* With a traceback it came from Python code, such as that of an array's objects, which must not run twice. */
    int again = traceback == NULL && caller_is_old(is_old) > 0;
    PyErr_Restore(type, error, traceback);
    if (again) PyErr_Clear();
    return again;
}

static PyObject *call_method(PyObject *self, const char *name, PyObject **interned, PyObject *first, PyObject *second) {
    if (*interned == NULL && (*interned = PyUnicode_InternFromString(name)) == NULL) return NULL;
    return PyObject_CallMethodObjArgs(self, *interned, first, second, NULL);
}

typedef struct {
    size_t slot;
    const char *forward, *reflected; /* An operator in place has no reflected method. */
    PyObject *interned[2];
} Operator;

#define SLOT(original, op) (*(void **)((char *)&(original)->number + (op)->slot))

static inline PyObject *call_slot(void *slot, Operator *op, PyObject *left, PyObject *right) {
    if (slot == NULL) Py_RETURN_NOTIMPLEMENTED;
    int is_power = op->slot == offsetof(PyNumberMethods, nb_power) || op->slot == offsetof(PyNumberMethods, nb_inplace_power);
    return is_power ? ((ternaryfunc)slot)(left, right, Py_None) : ((binaryfunc)slot)(left, right);
}

static inline int is_short_number(PyObject *value) {
    return PyFloat_CheckExact(value) || (PyLong_CheckExact(value) && is_between(value, -INT_MAX, INT_MAX));
}

/* Python calls a slot function that both operands share only once, so the gate asks each of them in turn. */
static PyObject *operate(Operator *op, int for_arrays, PyObject *left, PyObject *right) {
    Original *first = original_of(left), *second = op->reflected ? original_of(right) : NULL;
    if ((first == &originals[ARRAY]) != for_arrays) first = NULL;
    if ((second == &originals[ARRAY]) != for_arrays) second = NULL;
    /* Up to NumPy 2.0, a scalar passes what it cannot do itself to the array's slot. */
    if (for_arrays && first == NULL && second == NULL) return call_slot(SLOT(&originals[ARRAY], op), op, left, right);
    int divides_narrow = !for_arrays && op->slot == offsetof(PyNumberMethods, nb_true_divide) && first && first >= &originals[UINT8];
    int old = !divides_narrow && agree(left, right) ? 0 : caller_is_old(is_old);
    if (old < 0) return NULL;
    if (old && !for_arrays && (is_short_number(left) || is_short_number(right))) {
        /* The commonest case, as in `0.9 * q.max()`, without the Python call: promotion._beside_scalar. */
        PyObject *number = first ? right : left;
        PyObject *wide = PyObject_CallOneArg((PyObject *)originals[PyFloat_CheckExact(number) ? FLOAT64 : INT64].type, number);
        if (wide != NULL) Py_SETREF(wide, first ? operate(op, 0, left, wide) : operate(op, 0, wide, right));
        return wide;
    }
    for (;; old = 1) {
        PyObject *result = Py_NewRef(Py_NotImplemented);
        if (first != NULL)
            Py_SETREF(result, old ? call_method(left, op->forward, &op->interned[0], right, NULL)
                                  : call_slot(SLOT(first, op), op, left, right));
        if (result == Py_NotImplemented && second != NULL && second != first)
            Py_SETREF(result, old ? call_method(right, op->reflected, &op->interned[1], left, NULL)
                                  : call_slot(SLOT(second, op), op, left, right));
        if (result != NULL || old || !gets_second_try()) return result;
    }
}

/* An operand that NumPy never refuses. */
static inline int is_plain(PyObject *value) {
    return IS(Py_TYPE(value), ARRAY) || PyFloat_CheckExact(value) || (PyLong_CheckExact(value) && is_between(value, -32768, 65535));
}

static inline int is_double(PyObject *value) { return IS(Py_TYPE(value), FLOAT64) || PyFloat_CheckExact(value); }

/* The first call is a tail call: NumPy reuses a large temporary array only if no foreign C code is on the stack. */
#define GATE(slot, forward, reflected) \
    static Operator slot##_operator = {offsetof(PyNumberMethods, slot), forward, reflected}; \
    static PyObject *slot##_gate(PyObject *left, PyObject *right) { \
        if (is_plain(left) && is_plain(right) && agree(left, right)) \
            return call_slot(originals[ARRAY].number.slot, &slot##_operator, left, right); \
        return operate(&slot##_operator, 1, left, right); \
    } \
    static PyObject *slot##_scalar_gate(PyObject *left, PyObject *right) { \
        if (is_double(left) && is_double(right)) \
            return call_slot(originals[FLOAT64].number.slot, &slot##_operator, left, right); \
        return operate(&slot##_operator, 0, left, right); \
    }

#define OPERATORS(X) \
    X(add, add) X(subtract, sub) X(multiply, mul) X(true_divide, truediv) X(floor_divide, floordiv) \
    X(remainder, mod) X(lshift, lshift) X(rshift, rshift) X(and, and) X(or, or) X(xor, xor)
#define BOTH_GATES(slot, stem) \
    GATE(nb_##slot, "__" #stem "__", "__r" #stem "__") GATE(nb_inplace_##slot, "__i" #stem "__", NULL)
OPERATORS(BOTH_GATES)
BOTH_GATES(power, pow)
GATE(nb_divmod, "__divmod__", "__rdivmod__")

/* NumPy takes no modulus either. */
#define WITH_MODULUS(gate) \
    static PyObject *gate(PyObject *base, PyObject *exponent, PyObject *modulus) { \
        return modulus == Py_None ? nb_##gate(base, exponent) : Py_NewRef(Py_NotImplemented); \
    }
WITH_MODULUS(power_gate) WITH_MODULUS(power_scalar_gate)
WITH_MODULUS(inplace_power_gate) WITH_MODULUS(inplace_power_scalar_gate)

static PyObject *compare_gate(PyObject *self, PyObject *other, int how) {
    static const char *names[] = {"__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"};
    static PyObject *interned[6];
    int old = agree(self, other) ? 0 : caller_is_old(is_old);
    if (old < 0) return NULL;
    Original *original = original_of(self);
    if (!old && original != NULL) {
        PyObject *result = original->compare(self, other, how);
        if (result != NULL || !gets_second_try()) return result;
    }
    return call_method(self, names[how], &interned[how], other, NULL);
}

static int truth_gate(PyObject *self) {
    static PyObject *interned;
    int truth = originals[ARRAY].number.nb_bool(self);
    if (truth >= 0 || !gets_second_try()) return truth;
    PyObject *result = call_method(self, "__bool__", &interned, NULL, NULL);
    truth = result == NULL ? -1 : result == Py_True;
    Py_XDECREF(result);
    return truth;
}

static PyObject *read_gate(PyObject *self, PyObject *index) {
    static PyObject *interned;
    int old = PyList_Check(index) ? caller_is_old(is_old) : 0;
    if (old < 0) return NULL;
    return old ? call_method(self, "__getitem__", &interned, index, NULL) : array_mapping.mp_subscript(self, index);
}

static int write_gate(PyObject *self, PyObject *index, PyObject *value) {
    static PyObject *interned;
    int old = value != NULL && PyList_Check(index) ? caller_is_old(is_old) : 0;
    if (old < 0) return -1;
    if (!old) {
        int status = array_mapping.mp_ass_subscript(self, index, value);
        if (status == 0 || value == NULL || !gets_second_try()) return status;
    }
    PyObject *result = call_method(self, "__setitem__", &interned, index, value);
    Py_XDECREF(result);
    return result == NULL ? -1 : 0;
}

/* The ordinary call of a type, with `first` in the place of the first argument if it is given. */
static PyObject *call_type(PyObject *type, PyObject *const *args, Py_ssize_t count, PyObject *keywords, PyObject *first) {
    PyObject *given = PyTuple_New(count), *named = keywords ? PyDict_New() : NULL, *result = NULL;
    int failed = given == NULL || (keywords && named == NULL);
    for (Py_ssize_t at = 0; !failed && at < count; at++) PyTuple_SET_ITEM(given, at, Py_NewRef(first && !at ? first : args[at]));
    for (Py_ssize_t at = 0; !failed && keywords && at < PyTuple_GET_SIZE(keywords); at++)
        failed = PyDict_SetItem(named, PyTuple_GET_ITEM(keywords, at), args[count + at]);
    if (!failed) result = PyType_Type.tp_call(type, given, named);
    Py_XDECREF(given);
    Py_XDECREF(named);
    return result;
}

/* np.uint8(300). A type's constructor cannot be replaced from Python, so without the gates this stays an error. */
static PyObject *construct_gate(PyObject *type, PyObject *const *args, size_t flags, PyObject *keywords) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *result = call_type(type, args, count, keywords, NULL);
    if (result != NULL || count != 1 || keywords != NULL || !gets_second_try()) return result;
    return PyObject_CallFunctionObjArgs(construct, type, args[0], NULL);
}

static PyObject *dtype_gate(PyObject *type, PyObject *const *args, size_t flags, PyObject *keywords) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    int old = count && (PyList_CheckExact(args[0]) || PyTuple_CheckExact(args[0])) ? caller_is_old(is_old) : 0;
    if (old <= 0) return old ? NULL : call_type(type, args, count, keywords, NULL);
    PyObject *fields = PyObject_CallOneArg(old_dtype, args[0]);
    if (fields != NULL) Py_SETREF(fields, call_type(type, args, count, keywords, fields));
    return fields;
}

static PyObject *remember(PyObject *module, PyObject *args) {
    PyObject *rule, *types;
    if (!PyArg_ParseTuple(args, "O!O!", &PyDict_Type, &rule, &PyTuple_Type, &types)) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(types);
    if (type_count || count <= UINT8 || count > MOST_TYPES)
        return PyErr_Format(PyExc_ValueError, "Expected one call, with %d to %d types.", UINT8 + 1, MOST_TYPES);
    for (int at = 0; at < count; at++) {
        PyTypeObject *type = (PyTypeObject *)PyTuple_GET_ITEM(types, at);
        originals[at] = (Original){type, *type->tp_as_number, type->tp_richcompare};
    }
    array_mapping = *originals[ARRAY].type->tp_as_mapping;
    array_sequence = *originals[ARRAY].type->tp_as_sequence;
    is_old = Py_NewRef(rule);
    type_count = (int)count;
    Py_RETURN_NONE;
}

/* A slot that has changed since remember() now leads to a Python method. */
#define PUT(slot, name) if (number->slot != originals[at].number.slot) number->slot = at == ARRAY ? name##_gate : name##_scalar_gate;
#define PUT_BOTH(slot, stem) PUT(nb_##slot, nb_##slot) PUT(nb_inplace_##slot, nb_inplace_##slot)

static PyObject *install(PyObject *module, PyObject *args) {
    PyTypeObject *dtype;
    if (!PyArg_ParseTuple(args, "OO!O", &construct, &PyType_Type, &dtype, &old_dtype)) return NULL;
    Py_INCREF(construct);
    Py_INCREF(old_dtype);
    if (!type_count) return PyErr_Format(PyExc_ValueError, "remember() comes first.");
    dtype->tp_vectorcall = dtype_gate;
    for (int at = ARRAY + 1; at < type_count; at++) originals[at].type->tp_vectorcall = construct_gate;
    for (int at = 0; at < type_count; at++) {
        PyNumberMethods *number = originals[at].type->tp_as_number;
        OPERATORS(PUT_BOTH)
        PUT(nb_divmod, nb_divmod) PUT(nb_power, power) PUT(nb_inplace_power, inplace_power)
        if (originals[at].type->tp_richcompare != originals[at].compare) originals[at].type->tp_richcompare = compare_gate;
    }
    PyTypeObject *array = originals[ARRAY].type;
    array->tp_as_number->nb_bool = truth_gate;
    array->tp_as_mapping->mp_subscript = read_gate;
    array->tp_as_mapping->mp_ass_subscript = write_gate;
    *array->tp_as_sequence = array_sequence; /* Iteration uses these, with plain integers. */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"remember", remember, METH_VARARGS, "remember(IS_OLD, (ndarray, float64, int64, float32, uint8, ...)): before patching."},
    {"install", install, METH_VARARGS, "install(ragged.construct, np.dtype, arguments.old_dtype): after patching."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_gates", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__gates(void) { return PyModule_Create(&definition); }
