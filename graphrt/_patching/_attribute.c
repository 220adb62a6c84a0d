/* by_caller's descriptors without a Python call, so that `np.array` costs a modern library next to nothing. */
#include "caller.h"

typedef struct {
    PyObject_HEAD
    PyObject *is_old, *namespace, *name, *original, *make, *made;
} Attribute;

static PyObject *attribute_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *is_old, *namespace, *name, *make;
    if (!PyArg_ParseTuple(args, "O!O!UO", &PyDict_Type, &is_old, &PyDict_Type, &namespace, &name, &make)) return NULL;
    Attribute *self = (Attribute *)type->tp_alloc(type, 0);
    if (self == NULL) return NULL;
    self->is_old = Py_NewRef(is_old);
    self->namespace = Py_NewRef(namespace);
    self->name = Py_NewRef(name);
    self->make = Py_NewRef(make);
    self->original = Py_XNewRef(PyDict_GetItem(namespace, name));
    return (PyObject *)self;
}

static void attribute_dealloc(Attribute *self) {
    PyObject *held[] = {self->is_old, self->namespace, self->name, self->original, self->make, self->made};
    for (size_t at = 0; at < Py_ARRAY_LENGTH(held); at++) Py_XDECREF(held[at]);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *attribute_old_value(Attribute *self, PyObject *unused) {
    if (self->made == NULL) {
        PyObject *made = PyObject_CallNoArgs(self->make);
        if (made == NULL) return NULL;
        Py_XSETREF(self->made, made);
    }
    return Py_NewRef(self->made);
}

static PyObject *attribute_get(Attribute *self, PyObject *module, PyObject *type) {
    if (module == NULL) return Py_NewRef(self);
    if (PyDict_GetItem(self->namespace, self->name) == self->original) {
        int old = caller_is_old(self->is_old);
        if (old) return old < 0 ? NULL : attribute_old_value(self, NULL);
    }
    PyObject *value = PyDict_GetItem(self->namespace, self->name);
    if (value == NULL) PyErr_SetObject(PyExc_AttributeError, self->name);
    return Py_XNewRef(value);
}

static int attribute_set(Attribute *self, PyObject *module, PyObject *value) {
    if (value != NULL) return PyDict_SetItem(self->namespace, self->name, value);
    return PyDict_GetItem(self->namespace, self->name) ? PyDict_DelItem(self->namespace, self->name) : 0;
}

/* For a class, `namespace` holds the original method alone. */
static PyObject *member_get(Attribute *self, PyObject *instance, PyObject *type) {
    PyObject *value = attribute_get(self, Py_None, type);
    if (value != NULL && Py_TYPE(value)->tp_descr_get != NULL)
        Py_SETREF(value, Py_TYPE(value)->tp_descr_get(value, instance, type));
    return value;
}

static PyMethodDef attribute_methods[] = {{"old_value", (PyCFunction)attribute_old_value, METH_NOARGS, NULL}, {NULL}};

static PyTypeObject attribute_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "graphrt._patching._attribute.ModuleAttribute",
    .tp_basicsize = sizeof(Attribute),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = attribute_new,
    .tp_dealloc = (destructor)attribute_dealloc,
    .tp_descr_get = (descrgetfunc)attribute_get,
    .tp_descr_set = (descrsetfunc)attribute_set,
    .tp_methods = attribute_methods,
};

static PyTypeObject member_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "graphrt._patching._attribute.Member",
    .tp_basicsize = sizeof(Attribute),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = attribute_new,
    .tp_dealloc = (destructor)attribute_dealloc,
    .tp_descr_get = (descrgetfunc)member_get,
    .tp_methods = attribute_methods,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_attribute", .m_size = -1};

PyMODINIT_FUNC PyInit__attribute(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && (PyModule_AddType(module, &attribute_type) < 0 || PyModule_AddType(module, &member_type) < 0))
        Py_CLEAR(module);
    return module;
}
