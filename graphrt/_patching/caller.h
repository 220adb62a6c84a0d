/* callers.called_by_old_code, for C. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <frameobject.h>

/* 1 if the running Python code is old, 0 if not, -1 on an error. `is_old` is callers.IS_OLD. */
static int caller_is_old(PyObject *is_old) {
    PyFrameObject *frame = PyEval_GetFrame();
    if (frame == NULL) return 0;
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *known = PyDict_GetItem(is_old, code->co_filename);
    PyObject *verdict = known ? Py_NewRef(known) : PyObject_GetItem(is_old, code->co_filename);
    Py_DECREF(code);
    if (verdict == NULL) return -1;
    int old = verdict == Py_True;
    Py_DECREF(verdict);
    return old;
}
